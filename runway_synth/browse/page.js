// The grid, the keys and the verdicts. Every change goes to the address, and `show` follows it.
import { address, change, filters, overlays } from "./address.js";
import { $, ask, element, inTurn, plainKey, warn } from "./ask.js";
import { figure } from "./figure.js";
import { chosenFilters, drawFilters } from "./sidebar.js";
import * as viewer from "./viewer.js";

const TILE_PX = 400;
const WATCH_MS = 2000;
const undoable = [];
let found = { rows: [] };
let drawn = "";
let latest = 0;
let judging = false;

const tileOf = (name) => [...$("#grid").children].find((tile) => tile.dataset.name === name);

const nearScreen = new IntersectionObserver(
  (entries) =>
    entries.filter((entry) => entry.isIntersecting).forEach(async ({ target }) => {
      nearScreen.unobserve(target);
      // A rebuild may take the row away; the watcher then draws the grid again.
      const svg = await figure(target.dataset.key, overlays(), found.legend, TILE_PX).catch(({ message }) => message);
      target.firstChild.replaceChildren(svg);
    }),
  { rootMargin: "400px" },
);

function drawGrid() {
  const contents = JSON.stringify([found.rows.map(({ key }) => key), overlays()]);
  if (contents !== drawn) {
    nearScreen.disconnect();
    const tiles = found.rows.map((row, place) => {
      const tile = element("button", { tabIndex: place ? -1 : 0 }, element("div"), row.id, element("small", {}, row.caption ?? ""));
      Object.assign(tile.dataset, { key: row.key, name: row.name });
      tile.onclick = () => go(row, false);
      tile.onfocus = () => tiles.forEach((other) => (other.tabIndex = other === tile ? 0 : -1));
      nearScreen.observe(tile);
      return tile;
    });
    $("#grid").replaceChildren(...tiles);
    drawn = contents;
  }
  found.rows.forEach((row, place) => ($("#grid").children[place].dataset.review = row.review));
}

async function search() {
  const own = ++latest;
  const answer = await ask(`rows?${address()}`);
  if (own !== latest) return;
  found = answer;
  const count = (rows) => rows.toLocaleString("en");
  document.title = $("h1").textContent = found.name;
  $("#status").textContent = `${found.matches < found.total ? `${count(found.matches)} of ` : ""}${count(found.total)} rows`;
  $("#page").value = found.page;
  $("#pages").textContent = `of ${count(found.pages)}`;
  $("#previous").disabled = found.page === 1;
  $("#next").disabled = found.page === found.pages;
  $("[value=predicted]").parentNode.hidden = !found.predictions;
  for (const box of $("#overlays").elements) box.checked = overlays().includes(box.value);
  drawFilters(found);
  drawGrid();
}

// The one form of overlays moves to whichever view is on top.
async function open(key) {
  $("#tools").append($("#overlays"));
  await viewer.open(key, found.legend);
}

function close() {
  const name = viewer.opened()?.name;
  viewer.close();
  $("#shown").append($("#overlays"));
  tileOf(name)?.focus();
}

async function show() {
  await search();
  if (!address().has("open")) return close();
  try {
    await open((await ask(`named?${address()}`)).key);
  } catch (error) {
    close();
    throw error;
  }
}

async function go(row, replace = true) {
  change({ open: row.name, page: row.page ?? address().get("page") }, { replace });
  await Promise.all([open(row.key), search()]);
}

function leave() {
  change({ open: null });
  close();
}

async function step(way) {
  const from = viewer.opened();
  const row = await ask(from ? `rows/${from.key}/${way}?${filters()}` : `${way}?${filters()}`);
  if (row) return go(row, Boolean(from));
  if (way !== "undecided") return;
  if (from) await go(from);
  warn("Every row here is decided.");
}

function decide(review) {
  const row = viewer.seen;
  if (!row || judging) return;
  judging = true;
  inTurn(async () => {
    await ask(`rows/${row.key}`, { review });
    undoable.push({ ...row, page: found.page });
    warn("");
    await step("undecided").catch(({ message }) => warn(message));
  }).finally(() => (judging = false));
}

// It waits for any save before it, so it always takes back the last key.
function undo() {
  inTurn(async () => {
    const row = undoable.at(-1) ?? (viewer.seen && { ...viewer.seen, review: "undecided" });
    if (!row) return;
    await ask(`rows/${row.key}`, { review: row.review });
    undoable.pop();
    warn("");
    await go(row).catch(({ message }) => warn(message));
  });
}

async function turnTo(page) {
  change({ page });
  await search();
  scrollTo(0, 0);
}

async function filter() {
  change({ show: address().get("show") }, { from: chosenFilters() });
  await search();
  scrollTo(0, 0);
}

function moveInGrid(key) {
  const tiles = [...$("#grid").children];
  const columns = getComputedStyle($("#grid")).gridTemplateColumns.split(" ").length;
  const steps = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
  const tile = tiles.includes(document.activeElement) && tiles[tiles.indexOf(document.activeElement) + steps];
  return tile ? () => tile.focus() : null;
}

const ROW_KEYS = {
  a: () => decide("accept"),
  r: () => decide("reject"),
  u: undo,
  arrowleft: () => viewer.seen && step("previous"),
  arrowright: () => viewer.seen && step("next"),
  "+": () => viewer.zoom(2),
  "=": () => viewer.zoom(2),
  "-": () => viewer.zoom(0.5),
  0: () => viewer.zoom(0),
};

addEventListener("keydown", (event) => {
  const key = plainKey(event);
  const sliding = event.target === $("#frame") && key.startsWith("arrow");
  const action = $("#row").open ? !sliding && ROW_KEYS[key] : moveInGrid(key);
  if (!action) return;
  event.preventDefault();
  action();
});
for (const button of document.querySelectorAll("[data-press]")) {
  // The second click of a double click would judge the next row.
  button.onclick = ({ detail }) => (detail < 2 || !"ar".includes(button.dataset.press)) && ROW_KEYS[button.dataset.press]();
}
$("#filters").onchange = filter;
$("#filters").onsubmit = (event) => event.preventDefault();
$("#overlays").onchange = () => {
  change({ show: [...new FormData($("#overlays")).values()].join(",") }, { replace: true });
  drawGrid();
  if (viewer.opened()) viewer.open(viewer.opened().key, found.legend);
};
$("#previous").onclick = () => turnTo(found.page - 1);
$("#next").onclick = () => turnTo(found.page + 1);
$("#page").onchange = () => turnTo(parseInt($("#page").value) || 1);
$("#resume").onclick = () => step("undecided");
$("#close").onclick = leave;
$("#row").oncancel = (event) => {
  event.preventDefault();
  leave();
};
$("#play").onclick = () => viewer.play(go);
$("#frame").onchange = async () => go(await ask(`rows/${viewer.opened().film[$("#frame").value].key}/details`));
$("#compare").onclick = () => viewer.compare(go);
$("#stage").addEventListener("pixel", ({ detail }) => ($("#pixel").textContent = detail.map((v) => v.toFixed(1)).join(", ")));
$("#skip").onclick = (event) => {
  event.preventDefault();
  $("#grid [tabindex='0']")?.focus();
};
addEventListener("popstate", show);
setInterval(async () => {
  const version = await ask("version").catch(() => found.version);
  if (version === found.version) return;
  warn("The dataset has changed, and this page has caught up with it.");
  await show();
}, WATCH_MS);
show();
