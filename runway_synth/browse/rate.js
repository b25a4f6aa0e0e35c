import { $, ask, inTurn, plainKey, warn } from "./ask.js";

let rater = null;
let state = {};
let seen = null; // The picture on the screen. A key pressed before it shows would rate it unseen.

async function show(latest, key = latest.next) {
  state = latest;
  $("img").hidden = $("#scale").hidden = key === null;
  if (key !== null) {
    $("img").src = `trial/${key}`;
    await $("img").decode();
  }
  seen = key;
  $("#undo").disabled = state.last === null;
  $("[role=status]").textContent = `${state.done} of ${state.total} rated`;
}

const resume = async () => show(await ask(`trial?${new URLSearchParams({ rater })}`));

function save(keyOf, rating) {
  const before = seen;
  seen = null;
  inTurn(async () => {
    const key = keyOf();
    try {
      await show(key ? await ask(`trial/${key}`, { rating, rater }) : state, rating === null && key ? key : undefined);
      warn("");
    } catch (error) {
      await resume().catch(() => (seen = before));
      throw error;
    }
  });
}

function rate(rating) {
  const key = seen;
  if (key) save(() => key, Number(rating));
}

const undo = () => rater && save(() => state.last, null);

// The name is asked for on every visit, so that a second person never rates as the first.
$("form").onsubmit = async (event) => {
  event.preventDefault();
  rater = $("input").value;
  await resume();
  $("form").hidden = true;
  $("main").hidden = false;
  $("main").focus();
};
for (const button of $("#scale").children) button.onclick = ({ detail }) => detail < 2 && rate(button.value);
$("#undo").onclick = undo;
addEventListener("keydown", (event) => {
  const key = plainKey(event);
  if (/^[1-5]$/.test(key)) rate(key);
  if (key === "u") undo();
});
