// Runs the handler that a button's or form's data-action names.
import { get } from "./api.js";
import { draw, find, root } from "./dom.js";
import { announce, clearFailures, report } from "./notices.js";

const handlers = {
  dismiss(button) {
    button.closest(".notice").hidden = true;
  },
  async copy(button) {
    await navigator.clipboard.writeText(button.dataset.text);
    announce(button.dataset.done);
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  },
};
const busy = new WeakSet();

export function handle(more) {
  Object.assign(handlers, more);
}

async function act(element) {
  if (busy.has(element)) return;
  busy.add(element);
  element.classList.add("busy");
  clearFailures();
  try {
    await handlers[element.dataset.action](element);
  } catch (failure) {
    report(failure);
  } finally {
    busy.delete(element);
    element.classList.remove("busy");
    // The button is often gone by now. The message box is a place where a key approves nothing.
    if (document.activeElement === document.body) rescueFocus();
  }
}

function rescueFocus() {
  if (!find("dialog").open) return;
  const onTouchScreen = matchMedia("(pointer: coarse)").matches;
  find(find("#drawer").hidden ? (onTouchScreen ? "#scroller" : "#text") : "#back").focus();
}

export async function loadDetails(details) {
  const { html } = await get(details.dataset.load);
  draw(details.lastElementChild, html);
}

/** A form opens at the card's foot, and grows once more when it has been fetched. */
function reveal(details) {
  const observer = new ResizeObserver(() => {
    details.scrollIntoView({ block: "nearest" });
    if (details.querySelector("form > *")) observer.disconnect();
  });
  observer.observe(details);
}

export function startActions() {
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (button) act(button);
  });
  root.addEventListener("click", ({ target }) => {
    const details = target.closest(":is(.options, .hand-over) summary")?.parentElement;
    if (details) reveal(details);
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target);
  });
  root.addEventListener("toggle", ({ target }) => {
    if (target.open && target.dataset.load) loadDetails(target).catch(report);
  }, true);
}
