// Deciding on the calls of a card, and correcting one.
import { handle } from "./actions.js";
import { post } from "./api.js";
import { isChanged } from "./page.js";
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
  // What would run is the call as it was before the edit.
  const edited = [...scope.querySelectorAll("[data-action=correct]")].find(
    (form) => [...form.elements].some(isChanged),
  );
  if (edited && verdict === "approve") return complain(edited, edited.dataset.unseen);
  const data = new FormData();
  data.set("verdict", verdict);
  const reasons = [...scope.querySelectorAll("[name=reason]")].map(({ value }) => value);
  if (verdict === "reject") data.set("reason", reasons.filter(Boolean).join("\n"));
  // Naming the calls on screen keeps "all" from covering one that the reviewer has not seen.
  const calls = scope.dataset.call ? [scope] : scope.querySelectorAll("[data-call]");
  data.set("calls", [...calls].map((call) => call.dataset.call).join(" "));
  data.set("unticked", unticked().join(" "));
  await change(element.closest(".review").dataset.to, data);
}

async function correct(form) {
  form.querySelector("[role=alert]").textContent = "";
  try {
    await post(form.dataset.to, new FormData(form));
  } catch (failure) {
    if (failure.kind !== "refused") throw failure;
    return complain(form, failure.message);
  }
  await refresh();
}

function discard({ form }) {
  form.reset();
  form.querySelector("[role=alert]").textContent = "";
  form.closest("details").open = false;
}

export const startReview = () => handle({ decide, correct, discard });
