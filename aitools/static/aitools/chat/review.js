// Deciding on the calls of a card, and correcting one.
import { handle } from "./actions.js";
import { post } from "./api.js";
import { change, refresh } from "./thread.js";
import { unticked } from "./ticks.js";

async function decide(element) {
  const data = element.elements ? new FormData(element) : new FormData();
  data.set("verdict", element.dataset.verdict);
  // Naming the calls on screen keeps "all" from covering one that the reviewer has not seen.
  const scope = element.closest("[data-call], .review");
  const calls = scope.dataset.call ? [scope] : scope.querySelectorAll("[data-call]");
  data.set("calls", [...calls].map((call) => call.dataset.call).join(" "));
  data.set("unticked", unticked().join(" "));
  await change(element.closest(".review").dataset.to, data);
}

async function correct(form) {
  try {
    await post(form.dataset.to, new FormData(form));
  } catch (failure) {
    if (failure.kind !== "refused") throw failure;
    form.querySelector("[role=alert]").textContent = failure.message;
    return;
  }
  await refresh();
}

export const startReview = () => handle({ decide, correct });
