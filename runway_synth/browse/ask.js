// What both pages share. Dataset text only ever reaches them as text nodes.
export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// With a body, this is a POST.
export async function ask(url, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, body && post).catch(() => {
    throw new Error("the server doesn't answer; is `runway-synth browse` still running?");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(error);
}

export function warn(text) {
  for (const alert of document.querySelectorAll("[role=alert]")) alert.textContent = text;
}

// Saves go one after another, and one that fails stops none after it.
let saving = Promise.resolve();
export function inTurn(task) {
  saving = saving.then(task).catch((error) => warn(`Not saved: ${error.message}`));
  return saving;
}

// A shortcut of the browser's, a held key and typing are no verdicts.
export function plainKey({ key, ctrlKey, altKey, metaKey, repeat, target }) {
  const typing = target.matches("input:not([type=checkbox], [type=range]), select");
  const held = repeat && !key.startsWith("Arrow");
  return ctrlKey || altKey || metaKey || held || typing ? "" : key.toLowerCase();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  warn(event.reason.message);
});
