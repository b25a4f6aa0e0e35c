import { $, ask } from "./ask.js";

let shown = null;

async function show({ next, done, total }) {
  $("img").hidden = $("nav").hidden = next === null;
  if (next !== null) {
    $("img").src = `trial/${next}`;
    await $("img").decode();
  }
  shown = next;
  $("[role=status]").textContent = `${done} of ${total} rated`;
}

async function rate(rating) {
  if (shown === null) return;
  const place = shown;
  shown = null; // A key pressed before the next picture shows would rate it unseen.
  show(await ask(`trial/${place}`, { rating: Number(rating) }));
}

for (const button of document.querySelectorAll("button")) button.onclick = () => rate(button.value);
addEventListener("keydown", ({ key, repeat }) => /^[1-5]$/.test(key) && !repeat && rate(key));
show(await ask("trial"));
