// The page behind the panel: which one it is, and bringing it up to date after a write.
import { handle } from "./actions.js";
import { get } from "./api.js";
import { isOpen } from "./dock.js";
import { config, find } from "./dom.js";
import { notice } from "./notices.js";
import { guardAgainstSaving } from "./stale.js";

const isVisible = (element) => element?.getClientRects().length > 0;

/** The window that the editor is looking at: django CMS's sideframe if it is open. */
export function frontWindow() {
  const frame = document.querySelector(".cms-sideframe iframe");
  return isVisible(frame) && frame.contentDocument?.URL.startsWith("http")
    ? frame.contentWindow
    : window;
}

export const pathOf = ({ location }) => location.pathname + location.search;

// What each address showed when it was opened. A write can delete that, or move it elsewhere.
const targets = new Map();

export async function labelOf(path) {
  const { label, target } = await get("location/", { path });
  if (target) targets.set(path, target);
  return label;
}

export function isChanged(field) {
  if (field.type === "checkbox" || field.type === "radio") {
    return field.checked !== field.defaultChecked;
  }
  if (field.options) {
    const initial = [...field.options].filter((option) => option.defaultSelected);
    if (!initial.length) return field.selectedIndex >= (field.multiple ? 0 : 1);
    const chosen = field.selectedOptions;
    return initial.length !== chosen.length || initial.some((option) => !option.selected);
  }
  return "defaultValue" in field && field.value !== field.defaultValue;
}

function holdsInput({ document }) {
  // Rich editors keep their text to themselves, and a form with errors shows what was not saved.
  const unknowable = "form :is([contenteditable], iframe), .errornote, .cms-modal iframe";
  const forms = [...document.querySelectorAll("form[method=post i]")];
  return (
    "aitoolsEdited" in document.documentElement.dataset ||
    [...document.querySelectorAll(unknowable)].some(isVisible) ||
    forms.some((form) => [...form.elements].some(isChanged))
  );
}

function wouldLose(view) {
  if (view !== window) return holdsInput(view);
  const isWriting = find("#text").value || find("#files").childElementCount;
  return isWriting || "posted" in config || frontWindow() !== window || holdsInput(window);
}

let showFresh;

/** Show the page as the turn has left it, or offer that if something unsaved would be lost. */
export async function refreshPage(turn, { onlyIfChanged } = {}) {
  // A click on the card could be lost along with the page.
  const { classList } = find("#thread");
  classList.add("leaving");
  let delay = 0;
  try {
    for (const view of new Set([frontWindow(), window])) {
      if (await refreshView(view, turn, onlyIfChanged) && view === window) delay = 10_000;
    }
  } finally {
    setTimeout(() => classList.remove("leaving"), delay);
  }
}

async function refreshView(view, turn, onlyIfChanged) {
  const path = pathOf(view);
  const query = { path, turn, shown: targets.get(path) ?? "" };
  const { freshUrl, isChanged: isOutdated } = await get("location/", query);
  if (!freshUrl || (onlyIfChanged && !isOutdated)) return false;
  showFresh = () => {
    if (view === window && isOpen()) sessionStorage.setItem("aitools:focus", "1");
    // Not reload(), which would send a form again.
    view.location.replace(freshUrl);
  };
  if (!wouldLose(view)) {
    showFresh();
    return true;
  }
  if (isOutdated) guardAgainstSaving(view);
  notice("stale");
  if (isOutdated && !isOpen()) find("dialog").dispatchEvent(new Event("wanted"));
  return false;
}

handle({
  reload() {
    notice("stale", false);
    showFresh();
  },
});
