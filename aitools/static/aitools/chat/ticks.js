// Changes that the reviewer has unticked. They stay so while the reviewer looks at other pages.
import { root } from "./dom.js";
import { recall, remember, watch } from "./store.js";

const boxes = () => [...root.querySelectorAll(".review [name=tick]")];

export const unticked = () => boxes().filter((box) => !box.checked).map((box) => box.value);

export function restoreTicks() {
  const values = new Set(recall("unticked"));
  for (const box of boxes()) box.checked = !values.has(box.value);
}

export function startTicks() {
  root.addEventListener("change", ({ target }) => {
    if (target.name === "tick") remember("unticked", unticked());
  });
  watch("unticked", restoreTicks);
}
