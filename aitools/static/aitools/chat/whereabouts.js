// The chips that tell the assistant which page is open and which text is selected.
import { handle } from "./actions.js";
import { isOpen } from "./dock.js";
import { find, host } from "./dom.js";
import { report } from "./notices.js";
import { frontWindow, labelOf, pathOf } from "./page.js";
import { recall, remember, watch } from "./store.js";

let path;
let label = "";
// Whether the chip shows what is selected on the page now, and so goes when that is cleared.
let isLive = false;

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

export function setSelection(text, live = false) {
  isLive = live;
  setChip("selection", text);
  remember("selection", { text, path: pathOf(frontWindow()) });
}

function readSelection() {
  const text = selectedText(frontWindow()).trim();
  if (text || isLive) setSelection(text, Boolean(text));
}

export function noteSelection() {
  // Moving into the panel clears the page's selection, which is when it is needed.
  if (document.activeElement !== host && isOpen()) readSelection();
}

export async function noteLocation() {
  const view = frontWindow();
  view.document.addEventListener("selectionchange", noteSelection);
  if (path === pathOf(view) || !isOpen()) return;
  const asked = (path = pathOf(view));
  const found = await labelOf(path).catch((failure) => {
    path = undefined;
    throw failure;
  });
  if (asked === path) setChip("page", (label = found));
}

/** Add what the chips show to a message's form data. */
export function addWhereabouts(data) {
  if (!find("#chip-page").hidden) data.set("path", path);
  data.set("selection", find("#chip-selection").title);
}

/** For the next message: no selection, and the page again if it was left out. */
export function resetWhereabouts() {
  setSelection("");
  setChip("page", label);
}

export function startWhereabouts() {
  const stored = recall("selection");
  const belongsHere = recall("draft") || stored?.path === pathOf(frontWindow());
  if (stored && belongsHere) setChip("selection", stored.text);
  readSelection();
  watch("selection", (selection) => selection?.text || setChip("selection", ""));
  find("dialog").addEventListener("conversation", () => setChip("page", label));
  const update = () => noteLocation().catch(report);
  // The sideframe loads and closes without a word to the page.
  document.addEventListener("load", ({ target }) => {
    if (!target.contentDocument) return;
    target.contentDocument.addEventListener("selectionchange", noteSelection);
    update();
  }, true);
  for (const type of ["focusin", "pointerenter"]) find("dialog").addEventListener(type, update);
  handle({ removePage: () => setChip("page", ""), removeSelection: () => setSelection("") });
}
