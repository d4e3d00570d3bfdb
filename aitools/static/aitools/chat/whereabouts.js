// The chips that tell the assistant which page is open and which text is selected.
import { handle } from "./actions.js";
import { isOpen } from "./dock.js";
import { find, host } from "./dom.js";
import { report } from "./notices.js";
import { frontWindow, labelOf, pathOf } from "./page.js";

let path;

function setChip(name, text) {
  const chip = find(`#chip-${name}`);
  chip.hidden = !text;
  chip.querySelector("span").textContent = chip.title = text;
}

function selectedText({ document }) {
  const field = document.activeElement;
  // Plugin dialogs and some rich-text editors are frames.
  if (field?.contentDocument) return selectedText(field.contentWindow);
  return field?.matches("textarea, input[type=text]")
    ? field.value.slice(field.selectionStart, field.selectionEnd)
    : String(document.getSelection());
}

export function noteSelection() {
  // Moving into the panel clears the page's selection, which is when it is needed.
  if (document.activeElement === host || !isOpen()) return;
  setChip("selection", selectedText(frontWindow()).trim());
}

export async function noteLocation() {
  const view = frontWindow();
  view.document.addEventListener("selectionchange", noteSelection);
  if (path === pathOf(view) || !isOpen()) return;
  const asked = (path = pathOf(view));
  const label = await labelOf(path).catch((failure) => {
    path = undefined;
    throw failure;
  });
  if (asked === path) setChip("page", label);
}

/** Add what the chips show to a message's form data. */
export function addWhereabouts(data) {
  if (!find("#chip-page").hidden) data.set("path", path);
  data.set("selection", find("#chip-selection").title);
}

export const forgetSelection = () => setChip("selection", "");

export function startWhereabouts() {
  setChip("selection", selectedText(frontWindow()).trim());
  const update = () => noteLocation().catch(report);
  // The sideframe loads and closes without a word to the page.
  document.addEventListener("load", ({ target }) => {
    if (!target.contentDocument) return;
    target.contentDocument.addEventListener("selectionchange", noteSelection);
    update();
  }, true);
  for (const type of ["focusin", "pointerenter"]) find("dialog").addEventListener(type, update);
  handle({ removeChip: (button) => setChip(button.value, "") });
}
