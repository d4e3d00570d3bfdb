// While the panel is open, a slow check for what happened elsewhere: the model has started, the
// server is back, another device wrote, or an outside client waits for an approval.
import { get } from "./api.js";
import { isOpen } from "./dock.js";
import { find } from "./dom.js";
import { notice, report } from "./notices.js";
import { current, refresh } from "./thread.js";

// In milliseconds. It slows down while nothing is wrong.
const SHORTEST = 4000;
const LONGEST = 30_000;
let interval, timer;

async function check() {
  const query = { id: current.id, agent: find("#agent").value };
  const { handover, problem, waiting, stamp } = await get("state/", query);
  notice("problem", problem);
  notice("waiting", Boolean(waiting));
  find("#notice-waiting button").value = waiting ?? "";
  notice("handover", handover?.text ?? false);
  if (handover) find("#notice-handover a").href = handover.url;
  if (stamp !== current.stamp) await refresh();
}

async function beat() {
  clearTimeout(timer);
  if (!isOpen() || document.hidden) return;
  timer = setTimeout(beat, interval);
  const isTroubled = find(".notice.warning:not([hidden])");
  interval = isTroubled ? SHORTEST : Math.min(interval * 1.3, LONGEST);
  if (isTroubled || !find("#composer.working")) await check().catch(report);
}

export function pulse() {
  interval = SHORTEST;
  return beat();
}

export function startPulse() {
  document.addEventListener("visibilitychange", pulse);
  addEventListener("online", pulse);
  addEventListener("focus", pulse);
  find("#agent").addEventListener("change", pulse);
  find("dialog").addEventListener("conversation", pulse);
}
