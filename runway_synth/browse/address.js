// The view lives in the address, so that links, reloading and Back all keep it.
const USUAL_OVERLAYS = ["mask", "boxes", "corners", "predicted"];

export const address = () => new URLSearchParams(location.search);

export function overlays() {
  return address().get("show")?.split(",").filter(Boolean) ?? USUAL_OVERLAYS;
}

// What decides which rows match, and their order.
export function filters() {
  const query = address();
  for (const key of ["show", "open", "page"]) query.delete(key);
  return query;
}

// A value may be a list; null removes its key.
export function change(changes, { replace = false, from = address() } = {}) {
  for (const [key, value] of Object.entries(changes)) {
    from.delete(key);
    for (const part of [value ?? []].flat()) from.append(key, part);
  }
  history[replace ? "replaceState" : "pushState"](null, "", `?${from}`);
}
