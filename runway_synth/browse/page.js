// Dataset text only ever reaches the page as text nodes.
import { $, ask } from "./ask.js";

const ticked = (form) => [...form.querySelectorAll("input:checked")];
let shown = { page: 1, rows: [] };
let opened = null;
let latestSearch = 0;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function pictureUrl(number, full) {
  const query = new URLSearchParams(ticked($("#overlays")).map((box) => ["overlay", box.value]));
  if (full) query.set("full", "1");
  return `rows/${number}/picture?${query}`;
}

function drawFilters(counts) {
  const form = $("#filters");
  for (const [name, tallies] of form.children.length ? [] : Object.entries(counts)) {
    const labels = Object.keys(tallies).map((value) =>
      element("label", {}, element("input", { type: "checkbox", name, value }), value, element("small")),
    );
    form.append(element("fieldset", {}, element("legend", {}, name.replace("_", " ")), ...labels));
  }
  for (const box of form.querySelectorAll("input")) {
    box.parentNode.lastChild.textContent = counts[box.name][box.value].toLocaleString("en");
  }
}

function drawGrid() {
  const tiles = shown.rows.map((row, place) =>
    element(
      "button",
      { onclick: () => openRow(place) },
      element("img", { loading: "lazy", alt: "", src: pictureUrl(row.number) }),
      row.id,
      element("small", {}, row.caption ?? ""),
    ),
  );
  tiles.forEach((tile, place) => (tile.dataset.review = shown.rows[place].review));
  $("#grid").replaceChildren(...tiles);
}

function describe(value) {
  if (value === null) return "unknown";
  if (typeof value === "number") return String(Number(value.toFixed(3)));
  if (typeof value !== "object") return String(value);
  const text = JSON.stringify(value, null, 1);
  return element("details", {}, element("summary", {}, "show"), element("pre", {}, text));
}

async function openRow(place) {
  opened = place;
  $("#row").hidden = place === null;
  $("#grid").hidden = place !== null;
  if (place === null) return;
  const { number, review } = shown.rows[place];
  $("#row").dataset.review = review;
  $("#row img").src = pictureUrl(number, true);
  const { has_depth: hasDepth, ...details } = await ask(`rows/${number}`);
  if (opened !== place) return;
  $("#note").textContent =
    `Review: ${review}. A accepts, R rejects, U undoes, and the arrow keys move between rows.` + (hasDepth ? "" : " This row was stored without depth.");
  $("dl").replaceChildren(
    ...Object.entries(details).flatMap(([name, value]) => [
      element("dt", {}, name),
      element("dd", {}, describe(value)),
    ]),
  );
}

function filters() {
  return new URLSearchParams(ticked($("#filters")).map((box) => [box.name, box.value]));
}

async function resume() {
  const { page, place } = await ask(`undecided?${filters()}`);
  await search(page ?? shown.page);
  if (page) await openRow(place);
  else $("#status").textContent = "Every row here is decided";
}

async function decide(review) {
  const place = opened;
  const row = shown.rows[place];
  opened = null; // Keys pressed before the next row opens would decide it unseen.
  await ask(`rows/${row.number}`, { review });
  row.review = review;
  drawFilters((await ask(`rows?${filters()}`)).counts);
  drawGrid();
  const next = review === "undecided" ? place : place + 1;
  await (next < shown.rows.length ? openRow(next) : resume());
}

async function search(page) {
  const query = filters();
  query.set("page", page);
  const turn = ++latestSearch;
  const answer = await ask(`rows?${query}`);
  if (turn !== latestSearch) return;
  shown = answer;
  document.title = $("h1").textContent = shown.name;
  $("#status").textContent = `${shown.matches.toLocaleString("en")} row${shown.matches === 1 ? "" : "s"}`;
  $("#page").value = shown.page;
  $("#pages").textContent = `of ${shown.pages.toLocaleString("en")}`;
  $("#previous").disabled = shown.page === 1;
  $("#next").disabled = shown.page === shown.pages;
  drawFilters(shown.counts);
  drawGrid();
  openRow(null);
  scrollTo(0, 0);
}

$("#filters").onchange = () => search(1);
$("#overlays").onchange = () => {
  drawGrid();
  openRow(opened);
};
$("#previous").onclick = () => search(shown.page - 1);
$("#next").onclick = () => search(shown.page + 1);
$("#page").onchange = () => search(parseInt($("#page").value) || 1);
$("#close").onclick = () => openRow(null);
$("#resume").onclick = resume;
addEventListener("keydown", ({ key, ctrlKey, metaKey, repeat }) => {
  const review = { a: "accept", r: "reject", u: "undecided" }[key.toLowerCase()];
  if (review && opened !== null && !(ctrlKey || metaKey || repeat)) decide(review);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (key === "Escape") openRow(null);
  else if (step && opened !== null && shown.rows[opened + step]) openRow(opened + step);
});
search(1);
