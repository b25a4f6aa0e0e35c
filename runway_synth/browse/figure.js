// A row as an SVG in its own pixels, whose lines and marks keep their size at any zoom.
import { ask } from "./ask.js";

const TINY_PX = 10;
const MOST_ZOOM = 64;

function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const css = (colour) => `rgb(${colour})`;
const mark = ([x, y], child) => shape("g", { transform: `translate(${x} ${y})` }, shape("g", { class: "mark" }, child));

function boxes(things, screenPx) {
  return things.boxes.flatMap(({ bbox: [x, y, width, height], name, colour, marking }) => [
    shape("rect", { x, y, width, height, stroke: css(colour) }),
    // A marking is named below its box, so that it leaves room for its runway's name.
    mark([x, marking ? y + height : y], shape("text", { y: marking ? 13 : -5, fill: css(colour) }, name)),
    // A ring leads the eye to what is too small to notice. A marking is found by its runway.
    ...(!marking && Math.max(width, height) * screenPx < TINY_PX
      ? [mark([x + width / 2, y + height / 2], shape("circle", { r: 9, class: "tiny", stroke: css(colour) }))]
      : []),
  ]);
}

function corners(things, legend) {
  const colours = Object.values(legend.corners);
  return things.runways.flatMap(({ corners, visible }) => [
    ...(corners.every(Boolean) ? [shape("polygon", { points: corners.join(" "), class: "outline" })] : []),
    ...corners.flatMap((point, n) => {
      const ring = shape("circle", { r: 3, stroke: css(colours[n]), class: visible?.[n] === false ? "hidden" : "" });
      return point ? [mark(point, ring)] : [];
    }),
  ]);
}

// Resolves once its picture is ready to be seen. Without a width, that has every pixel.
export async function figure(key, overlays, legend, width) {
  const query = new URLSearchParams(overlays.filter((name) => /mask|markings|depth/.test(name)).map((name) => ["overlay", name]));
  if (width) query.set("width", width);
  const picture = Object.assign(new Image(), { src: `rows/${key}/picture?${query}` });
  const decoded = picture.decode().then(() => true, () => false);
  const shapes = await ask(`rows/${key}/shapes`);
  if (!(await decoded)) throw new Error("A picture can't be shown; run `runway-synth verify`");
  const [w, h] = shapes.size;
  const screenPx = (width ?? innerWidth) / w;
  const layers = {
    lines: () => shapes.lines.map((line) => shape("polyline", { points: line.join(" "), stroke: "magenta" })),
    lights: () => shapes.lights.map(([point, colour]) => mark(point, shape("circle", { r: 2.5, stroke: css(legend.lights[colour]) }))),
    boxes: () => boxes(shapes, screenPx),
    corners: () => corners(shapes, legend),
    predicted: () => (shapes.predicted ? [...boxes(shapes.predicted, screenPx), ...corners(shapes.predicted, legend)] : []),
  };
  const drawn = Object.keys(layers).filter((name) => overlays.includes(name));
  const svg = shape(
    "svg",
    { viewBox: `0 0 ${w} ${h}`, "data-key": key },
    shape("image", { href: picture.src, width: w, height: h, preserveAspectRatio: "none" }),
    ...drawn.map((name) => shape("g", { class: name }, ...layers[name]())),
  );
  new ResizeObserver(() => rescale(svg)).observe(svg);
  return svg;
}

function rescale(svg) {
  const screenPx = svg.getScreenCTM()?.a || 1;
  svg.style.setProperty("--px", 1 / screenPx);
  svg.classList.toggle("magnified", screenPx > 2);
}

// By the wheel, by dragging, and by the function that it returns. A factor of 0 shows it whole.
export function zoomable(svg) {
  const view = svg.viewBox.baseVal;
  const { width, height } = view;
  const pointAt = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  function move(x, y, zoom) {
    view.width = width / zoom;
    view.height = height / zoom;
    view.x = Math.min(Math.max(x, 0), width - view.width);
    view.y = Math.min(Math.max(y, 0), height - view.height);
    rescale(svg);
  }
  function zoomBy(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
    const before = width / view.width;
    const zoom = Math.min(Math.max(before * factor, 1), Math.max(MOST_ZOOM, width / 16));
    move(about.x - ((about.x - view.x) * before) / zoom, about.y - ((about.y - view.y) * before) / zoom, zoom);
  }
  let grabbed = null;
  svg.onwheel = (event) => {
    event.preventDefault();
    zoomBy(2 ** -(Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 200, 1)), pointAt(event));
  };
  svg.ondblclick = (event) => zoomBy(3, pointAt(event));
  svg.onpointerdown = (event) => {
    grabbed = pointAt(event);
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointerup = svg.onpointercancel = () => (grabbed = null);
  svg.onpointermove = (event) => {
    const { x, y } = pointAt(event);
    if (grabbed) move(view.x + grabbed.x - x, view.y + grabbed.y - y, width / view.width);
    else svg.dispatchEvent(new CustomEvent("pixel", { bubbles: true, detail: [x, y] }));
  };
  return zoomBy;
}
