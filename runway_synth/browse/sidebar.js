// The filters, drawn from the server's counts and the address.
import { address } from "./address.js";
import { $, element } from "./ask.js";

const FIRST_NUMBERS = ["distance_m", "visibility_m"];
let drawnFor = null;

function facet(name, values) {
  const boxes = values.map((value) =>
    element("label", {}, element("input", { type: "checkbox", name, value }), value, element("small")),
  );
  return element("fieldset", {}, element("legend", {}, name.replace("_", " ")), ...boxes);
}

function range([name, ends]) {
  const inputs = ["from", "to"].map((end, n) =>
    element("input", {
      type: "number",
      step: "any",
      name: `${end}.${name}`,
      placeholder: Number(ends[n].toPrecision(3)),
      ariaLabel: `${name} ${end}`,
    }),
  );
  return element("fieldset", { className: "range" }, element("legend", {}, name), inputs[0], "to", inputs[1]);
}

function build({ counts, numbers }) {
  const ranges = (first) => Object.entries(numbers).filter(([name]) => FIRST_NUMBERS.includes(name) === first).map(range);
  $("#facets").replaceChildren(
    ...ranges(true),
    element("details", {}, element("summary", {}, "Other numbers"), ...ranges(false)),
    ...Object.entries(counts).map(([name, tallies]) => facet(name, Object.keys(tallies))),
  );
  const orders = Object.keys(numbers).flatMap((name) => [new Option(`${name}, rising`, name), new Option(`${name}, falling`, `-${name}`)]);
  $("[name=sort]").replaceChildren(new Option("As stored", ""), ...orders);
}

export function drawFilters(found) {
  if (drawnFor !== found.version) build(found);
  drawnFor = found.version;
  const query = address();
  for (const input of $("#filters").querySelectorAll("[name]")) {
    if (input.type === "checkbox") {
      input.checked = query.getAll(input.name).includes(input.value);
      input.parentNode.lastChild.textContent = found.counts[input.name][input.value].toLocaleString("en");
    } else if (input !== document.activeElement || input.tagName === "SELECT") {
      input.value = query.get(input.name) ?? "";
      if (input.value) input.closest("details")?.setAttribute("open", "");
    }
  }
}

export function chosenFilters() {
  return new URLSearchParams([...new FormData($("#filters"))].filter(([, value]) => value !== ""));
}
