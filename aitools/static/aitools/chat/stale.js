// Keeps a page that still shows the old text from saving it over a change.
import { find } from "./dom.js";

// django CMS's inline editors. They save their whole block when they lose the focus.
const INLINE = ".cms-editor-inline-wrapper";

function holdBack(event) {
  if (!event.target.closest?.(INLINE)) return;
  event.stopPropagation();
  // What was typed can still be selected and copied.
  if (event.type !== "keydown") event.preventDefault();
}

function askFirst(event) {
  const isChangeForm = event.target.matches("#content form[method=post i]");
  if (!isChangeForm || confirm(find("#notice-stale").dataset.confirm)) return;
  event.preventDefault();
  event.stopPropagation();
}

export function guardAgainstSaving(view) {
  for (const type of ["blur", "beforeinput", "keydown", "paste", "cut", "drop"]) {
    view.addEventListener(type, holdBack, true);
  }
  // The toolbar's buttons save the blocks with this mark.
  for (const block of view.document.querySelectorAll(INLINE)) delete block.dataset.changed;
  const dialog = view.document.querySelector(".cms-modal iframe")?.contentWindow;
  for (const each of [view, dialog]) each?.addEventListener("submit", askFirst, true);
}
