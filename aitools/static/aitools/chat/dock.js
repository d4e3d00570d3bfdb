// The panel's place: beside the page at a chosen width, or over it on a phone.
import { find, host, root } from "./dom.js";
import { recall, remember } from "./store.js";

const phone = matchMedia("(max-width: 767px), (max-height: 479px)");
const page = document.documentElement;
const NARROWEST = 340;
let width = recall("width") ?? 420;
let opener;

export const isOpen = () => Boolean(find("dialog")?.open);

function place() {
  const panel = find("dialog");
  const focused = panel.open && root.activeElement;
  if (panel.open) panel.close();
  if (phone.matches) panel.showModal();
  // Unlike show(), this leaves the focus on the page.
  else panel.open = true;
  if (focused || phone.matches) (focused || find("#scroller")).focus();
}

export function openPanel() {
  opener = document.activeElement === host ? root.activeElement : document.activeElement;
  page.toggleAttribute("data-aitools-open", true);
  place();
  resize(width);
  remember("open", true);
}

export function closePanel() {
  const hadFocus = document.activeElement === host;
  find("dialog").close();
  page.toggleAttribute("data-aitools-open", false);
  remember("open", false);
  const tab = find("[part=launcher]");
  const launcher = tab.offsetWidth ? tab : document.querySelector(".aitools-toggle");
  if (hadFocus) (opener === document.body ? launcher : opener)?.focus();
}

function resize(wanted) {
  const widest = Math.max(NARROWEST, Math.round(innerWidth * 0.6));
  const shown = Math.round(Math.min(Math.max(wanted, NARROWEST), widest));
  page.style.setProperty("--aitools-width", `${shown}px`);
  page.toggleAttribute("data-aitools-tight", innerWidth - shown < 768);
  Object.assign(find("#grip"), { ariaValueNow: shown, ariaValueMax: widest });
  return shown;
}

function chooseWidth(wanted) {
  width = resize(wanted);
  remember("width", width);
}

function startGrip(grip) {
  const isAtRight = () => getComputedStyle(page).direction === "ltr";
  grip.onpointerdown = (event) => {
    event.preventDefault();
    grip.setPointerCapture(event.pointerId);
  };
  grip.onpointermove = ({ pointerId, clientX }) => {
    if (!grip.hasPointerCapture(pointerId)) return;
    chooseWidth(isAtRight() ? page.clientWidth - clientX : clientX);
  };
  grip.onkeydown = ({ key }) => {
    const step = { ArrowLeft: 24, ArrowRight: -24 }[key];
    if (step) chooseWidth(width + (isAtRight() ? step : -step));
  };
}

export function startDock() {
  startGrip(find("#grip"));
  phone.onchange = () => isOpen() && place();
  addEventListener("resize", () => resize(width));
  find("dialog").oncancel = closePanel;
  // On a phone the panel would cover the page that the link leads to.
  root.addEventListener("click", ({ target }) => {
    if (phone.matches && target.closest("a:not([target])")) closePanel();
  });
  // Outside the shadow root nobody can tell that a key went to a text box, so django CMS would
  // take a space for its shortcut to the structure board.
  for (const type of ["keydown", "keyup", "keypress"]) {
    host.addEventListener(type, (event) => event.stopPropagation());
  }
}
