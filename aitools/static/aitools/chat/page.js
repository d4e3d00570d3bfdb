// The page behind the panel: which one it is, and bringing it up to date after a write.
import { handle } from "./actions.js";
import { get } from "./api.js";
import { config, find } from "./dom.js";
import { notice } from "./notices.js";

const isVisible = (element) => element?.getClientRects().length > 0;

/** The window that the editor is looking at: django CMS's sideframe if it is open. */
export function frontWindow() {
  const frame = document.querySelector(".cms-sideframe iframe");
  return isVisible(frame) && frame.contentDocument?.URL.startsWith("http")
    ? frame.contentWindow
    : window;
}

export const pathOf = ({ location }) => location.pathname + location.search;

function isChanged(field) {
  if (field.type === "checkbox" || field.type === "radio") {
    return field.checked !== field.defaultChecked;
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

let showFresh;

/** Show the page as the turn left it, or offer that if something unsaved would be lost. */
export async function refreshPage(turn) {
  const view = frontWindow();
  const { freshUrl } = await get("location/", { path: pathOf(view), turn });
  if (!freshUrl) return;
  // Not reload(), which would send a form again.
  showFresh = () => view.location.replace(freshUrl);
  const isWriting = find("#text").value || find("#files").childElementCount;
  if (view === window && (isWriting || "posted" in config)) notice("stale");
  else if (holdsInput(view)) notice("stale");
  else {
    if (view === window) sessionStorage.setItem("aitools:focus", "1");
    showFresh();
  }
}

handle({
  reload() {
    notice("stale", false);
    showFresh();
  },
});
