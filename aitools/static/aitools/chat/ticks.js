// Changes that the reviewer has unticked. They stay so over a correction, and on other pages.
import { find, root } from "./dom.js";
import { recall, remember, watch } from "./store.js";

const KEPT_TICKS = 5000;

const boxes = () => [...root.querySelectorAll(".review [name=tick]")];

export const unticked = () => boxes().filter((box) => !box.checked).map((box) => box.value);

function tally() {
  const all = boxes().length;
  if (!all) return;
  const ticked = all - unticked().length;
  find("#tally").textContent = `${ticked} / ${all}`;
  find("#tick-all").checked = ticked === all;
  find("#tick-all").indeterminate = ticked > 0 && ticked < all;
  const hasOtherCalls = find(".call:not(:has([name=tick]))");
  const approve = find(".foot > .primary");
  if (approve) approve.disabled = !ticked && !hasOtherCalls;
}

export function restoreTicks() {
  const values = new Set(recall("unticked"));
  for (const box of boxes()) box.checked = !values.has(box.value);
  tally();
}

export function startTicks() {
  root.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") for (const box of boxes()) box.checked = target.checked;
    else if (target.name !== "tick") return;
    const shown = new Set(boxes().map((box) => box.value));
    const ofOtherCards = (recall("unticked") ?? []).filter((value) => !shown.has(value));
    remember("unticked", [...ofOtherCards.slice(-KEPT_TICKS), ...unticked()]);
    tally();
  });
  watch("unticked", restoreTicks);
}
