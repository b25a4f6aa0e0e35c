// One opened row: its figure, its metadata, its landing as a film, and its siblings side by side.
import { overlays } from "./address.js";
import { $, ask, element } from "./ask.js";
import { css, figure, zoomable } from "./figure.js";

const FILM_PX = 1280;
const BESIDE_PX = 640;
let turn = 0; // Whatever is asked for later wins.
let legend = null;
let zoomBy = () => {};
let wanted = null;
let playing = false;

// The row whose picture is on the screen, alone and still. Only that one can be judged.
export let seen = null;
export const opened = () => wanted;
export const zoom = (factor) => zoomBy(factor);

function describe(value) {
  if (typeof value === "number") return String(Number(value.toFixed(3)));
  if (typeof value !== "object") return String(value);
  return element("details", {}, element("summary", {}, "show"), element("pre", {}, JSON.stringify(value, null, 1)));
}

function drawDetails(row) {
  const entries = [...Object.entries(row.known), [`${row.unknown.length} unknown`, row.unknown]];
  $("dl").replaceChildren(...entries.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, describe(value))]));
  const swatches = overlays().flatMap((name) => Object.entries(legend[name] ?? {}));
  if (!$("[value=predicted]").parentNode.hidden && overlays().includes("predicted")) swatches.push(["predicted", [255, 60, 220]]);
  $("#legend").replaceChildren(
    ...swatches.map(([name, colour]) => {
      const swatch = element("i");
      swatch.style.background = css(colour);
      return element("li", {}, swatch, name);
    }),
  );
  $("#row").dataset.review = $("#verdict").textContent = row.review;
  $("#film").hidden = row.film.length < 2;
  $("#frame").max = row.film.length - 1;
  $("#frame").value = row.film.findIndex(({ key }) => key === row.key);
  $("#compare").hidden = row.beside.length < 2;
}

function begin() {
  seen = null;
  playing = false;
  $("#play").textContent = "Play";
  $("#row").ariaBusy = "true";
  return ++turn;
}

export async function open(key, colours) {
  const own = begin();
  legend = colours;
  if (!$("#row").open) $("#row").showModal();
  const [row, svg] = await Promise.all([ask(`rows/${key}/details`), figure(key, overlays(), legend)]);
  if (own !== turn) return;
  const before = $("#stage > svg");
  zoomBy = zoomable(svg);
  // Changing an overlay keeps the zoom.
  if (before?.dataset.key === key) svg.setAttribute("viewBox", before.getAttribute("viewBox"));
  $("#stage").replaceChildren(svg);
  drawDetails((wanted = row));
  await new Promise(requestAnimationFrame);
  if (own !== turn) return;
  seen = row;
  $("#row").ariaBusy = "false";
}

export function close() {
  begin();
  wanted = null;
  $("#row").close();
  $("#stage").replaceChildren();
}

// Frames are skipped rather than slowed. It ends by opening the frame that it stopped at.
export async function play(go) {
  if (playing) return (playing = false);
  const { film } = wanted;
  let frame = Number($("#frame").value) % (film.length - 1);
  const own = begin();
  const start = performance.now() / 1000 - film[frame].time_s;
  playing = true;
  $("#play").textContent = "Pause";
  while (playing && frame < film.length - 1) {
    const due = film.findLastIndex(({ time_s }) => time_s <= performance.now() / 1000 - start);
    const next = Math.max(due, frame + 1);
    const svg = await figure(film[next].key, overlays(), legend, FILM_PX);
    await new Promise((resume) => setTimeout(resume, 1000 * (start + film[next].time_s) - performance.now()));
    if (own !== turn) return;
    $("#stage").replaceChildren(svg);
    $("#frame").value = frame = next;
  }
  await go(await ask(`rows/${film[frame].key}/details`));
}

export async function compare(go) {
  const { beside } = wanted;
  const own = begin();
  const figures = await Promise.all(beside.map(({ key }) => figure(key, overlays(), legend, BESIDE_PX)));
  if (own !== turn) return;
  const tiles = beside.map((row, n) => element("button", { onclick: () => go(row) }, figures[n], row.id, element("small", {}, row.caption ?? "")));
  $("#stage").replaceChildren(element("div", { className: "tiles" }, ...tiles));
  $("#row").ariaBusy = "false";
}
