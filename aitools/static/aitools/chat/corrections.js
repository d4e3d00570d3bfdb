// What the reviewer has typed on a card. It stays while the card is redrawn, and over a reload.
import { loadDetails } from "./actions.js";
import { root } from "./dom.js";
import { report } from "./notices.js";
import { isChanged } from "./page.js";
import { recall, remember } from "./store.js";

const KEPT_CALLS = 50;

const typedFor = (call) => new Map(recall("typed")).get(call.dataset.call) ?? {};

export const isCorrected = (call) => Object.keys(typedFor(call)).some((name) => name !== "reason");

export function noteTyped(call) {
  const typed = { ...typedFor(call) };
  for (const field of call.querySelectorAll(".field")) {
    if (isChanged(field)) typed[field.name] = field.value;
    else delete typed[field.name];
  }
  const others = (recall("typed") ?? []).filter(([token]) => token !== call.dataset.call);
  remember("typed", [...others.slice(-KEPT_CALLS), [call.dataset.call, typed]]);
}

/** Resolves to the call's correction form, if something was typed there. */
export async function restoreTyped(call) {
  const edit = call.querySelector("[data-load]");
  if (isCorrected(call) && !edit.querySelector("form")) await loadDetails(edit);
  for (const [name, value] of Object.entries(typedFor(call))) {
    const field = call.querySelector(`[name="${name}"]`);
    if (field.value === value) continue;
    field.value = value;
    field.closest("details").open = true;
  }
  return edit?.querySelector("form");
}

export function restoreCorrections() {
  for (const call of root.querySelectorAll("[data-call]")) restoreTyped(call).catch(report);
}

export function startCorrections() {
  root.addEventListener("input", ({ target }) => {
    if (target.matches(".call .field")) noteTyped(target.closest(".call"));
  });
}
