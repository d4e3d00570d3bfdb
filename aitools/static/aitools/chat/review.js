// Deciding on the calls of a card, and correcting one.
import { openPreview } from "../preview/open.js";
import { handle } from "./actions.js";
import { post } from "./api.js";
import { isCorrected, noteTyped, restoreTyped } from "./corrections.js";
import { config, find } from "./dom.js";
import { change, refresh } from "./thread.js";
import { unticked } from "./ticks.js";

function complain(form, text) {
  form.closest("details").open = true;
  form.querySelector("[role=alert]").textContent = text;
  form.querySelector("button").focus();
}

async function decide(element) {
  const { verdict } = element.dataset;
  const scope = element.closest("[data-call], .review");
  // Naming the calls on screen keeps "all" from covering one that the reviewer has not seen.
  const calls = scope.dataset.call ? [scope] : [...scope.querySelectorAll("[data-call]")];
  const tokens = calls.map((call) => call.dataset.call);
  // What would run is the call as it was before the edit.
  const edited = verdict === "approve" && calls.find(isCorrected);
  if (edited) {
    const form = await restoreTyped(edited);
    return complain(form, form.dataset.unseen);
  }
  const data = new FormData();
  data.set("verdict", verdict);
  const reasons = [...scope.querySelectorAll("[name=reason]")].map(({ value }) => value);
  if (verdict === "reject") data.set("reason", reasons.filter(Boolean).join("\n"));
  data.set("calls", tokens.join(" "));
  data.set("unticked", unticked().join(" "));
  const needs = () => tokens.every((token) => find(`#call-${token}`));
  await change(element.closest(".review").dataset.to, data, needs);
}

function preview(button) {
  const all = (selector) => [...button.closest(".review").querySelectorAll(selector)];
  const query = new URLSearchParams({
    calls: all("[data-call]").map((call) => call.dataset.call).join(" "),
    ticks: all("[name=tick]").map((box) => Number(box.checked)).join(""),
  });
  openPreview(`${config.aitoolsChat}${button.dataset.to}?${query}`, button);
}

/** The form is on a card or on a receipt. */
async function handOver(form) {
  const data = new FormData(form);
  const calls = [...(form.closest(".review")?.querySelectorAll("[data-call]") ?? [])];
  const edited = calls.find(isCorrected);
  if (edited) {
    const correction = await restoreTyped(edited);
    return complain(correction, correction.dataset.unseen);
  }
  data.set("calls", calls.map((call) => call.dataset.call).join(" "));
  data.set("unticked", unticked().join(" "));
  await change(form.dataset.to, data, () => form.isConnected, () => {
    form.reset();
    form.closest("details").open = false;
  });
}

async function correct(form) {
  form.querySelector("[role=alert]").textContent = "";
  try {
    await post(form.dataset.to, new FormData(form));
  } catch (failure) {
    if (failure.kind !== "refused") throw failure;
    return complain(form, failure.message);
  }
  discard({ form });
  await refresh();
}

function discard({ form }) {
  form.reset();
  noteTyped(form.closest(".call"));
  form.querySelector("[role=alert]").textContent = "";
  form.closest("details").open = false;
}

/** Fold the card's form that holds `element`, keeping its text. Returns whether there was one. */
export function closeForm(element) {
  const details = element.closest(".options [open], .hand-over[open]");
  if (!details) return false;
  details.open = false;
  details.firstElementChild.focus();
  return true;
}

export const startReview = () => handle({ decide, preview, handOver, correct, discard });
