// The links, boxes, forms and keys of the review page.
import { openPreview } from "../preview/open.js";
import { inTurn, load, pinAddress, pollIfAtWork, typed } from "./regions.js";

const KEYS_OFF = "aitools-review-keys-off";
const root = document.querySelector(".aitools-review, .aitools-release");
const find = (selector) => root.querySelector(selector);

async function go(address) {
  await load(address);
  showCurrentRow();
  find("#review-item-name").focus({ preventScroll: true });
  const { top } = find("#review-item").getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) find("#review-item").scrollIntoView();
}

/** Scrolls the list alone, which scrollIntoView would not. */
function showCurrentRow() {
  const list = find("#review-rows");
  const row = list.querySelector("[aria-current]")?.parentElement;
  if (!row) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}

function tick(items, isTicked) {
  const body = new FormData(find("#review-summary form"));
  body.set("action", isTicked ? "tick" : "untick");
  for (const item of items.trim().split(" ")) body.append("item", item);
  return load(location.href, { body });
}

async function send(form, body) {
  const fields = [...form.querySelectorAll("textarea")].map((field) => field.id);
  const refusal = await load(location.href, { body }).finally(() => (form.ariaBusy = null));
  if (refusal) return;
  for (const id of fields) typed.delete(id);
  document.getElementById(fields[0])?.form.reset();
  if (fields.length) find("#review-item-name").focus({ preventScroll: true });
}

function press(key) {
  const pane = find("#review-item");
  const flagged = pane.querySelector(`.aitools-note ~ details > [data-key="${key}"]`);
  const control = (key === "e" && flagged) || pane.querySelector(`[data-key="${key}"]`);
  if (control?.matches("[data-swap]")) return control.href && go(control.href);
  if (control?.matches("[data-tick]")) return tick(control.dataset.tick, !control.checked);
  return control?.click();
}

function closePopovers(but) {
  for (const each of root.querySelectorAll(".aitools-review-head details[open]")) {
    if (each.contains(but)) continue;
    if (each.contains(document.activeElement)) each.querySelector("summary").focus();
    each.open = false;
  }
}

function onKey(event) {
  const { key, target } = event;
  if (key === "Escape") closePopovers(null);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (target.matches(".aitools-review textarea") && key === "Enter" && hasModifier) {
    target.form.requestSubmit(target.form.querySelector("[name=action]"));
  }
  // The assistant's panel and the admin's menu have keys and fields of their own.
  const isOurs = target === document.body || root.contains(target);
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  const isInUse = find("#review-keys").checked && /^[jkxeas]$/.test(key);
  if (!isOurs || isTyping || hasModifier || !isInUse) return;
  event.preventDefault();
  inTurn(() => press(key));
}

function startReview() {
  root.addEventListener("change", ({ target }) => {
    const { checked, dataset } = target;
    if (dataset.tick) inTurn(() => tick(dataset.tick, checked));
    if (target.id === "review-keys") localStorage.setItem(KEYS_OFF, checked ? "" : "yes");
  });
  root.addEventListener("input", ({ target }) => {
    if (!target.matches("[data-region] textarea")) return;
    if (target.value === target.defaultValue) typed.delete(target.id);
    else typed.set(target.id, target.value);
  });
  root.addEventListener("reset", ({ target }) => {
    for (const field of target.querySelectorAll("textarea")) typed.delete(field.id);
    target.closest("details").open = false;
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", ({ target }) => closePopovers(target));
  addEventListener("beforeunload", (event) => typed.size && event.preventDefault());
  find("#review-keys").checked = !localStorage.getItem(KEYS_OFF);
  pinAddress(location.href);
  showCurrentRow();
  pollIfAtWork();
}

root.addEventListener("click", (event) => {
  const summary = event.target.closest("summary[data-key]");
  if (summary && !summary.parentElement.open) {
    event.preventDefault();
    summary.parentElement.open = true;
    summary.parentElement.querySelector("textarea").focus();
  }
  const link = event.target.closest("a[href]:is([data-swap], [data-preview])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("[data-preview]")) openPreview(link.href, link);
  else inTurn(() => go(link.href));
});

root.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.ariaBusy) {
    event.preventDefault();
    return;
  }
  form.ariaBusy = "true";
  if (!form.closest("[data-region]") || submitter.matches("[data-whole-page]")) return;
  event.preventDefault();
  const body = new FormData(form, submitter);
  inTurn(() => send(form, body));
});

// Going back shows the page as it was left, with its forms still busy.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (root.matches(".aitools-review")) startReview();
