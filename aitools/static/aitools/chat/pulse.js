// While the panel is open, a slow check for what happened elsewhere: the model has started, the
// server is back, another device wrote, or an outside client waits for an approval.
import { get } from "./api.js";
import { isOpen } from "./dock.js";
import { find } from "./dom.js";
import { notice, report } from "./notices.js";
import { current, refresh } from "./thread.js";

const INTERVAL = 4000;
let timer;

async function check() {
  const query = { id: current.id, agent: find("#agent").value };
  const { problem, waiting, stamp } = await get("state/", query);
  notice("problem", problem);
  notice("waiting", Boolean(waiting));
  find("#notice-waiting button").value = waiting ?? "";
  if (stamp !== current.stamp && !find("#composer.working")) await refresh();
}

export async function pulse() {
  clearTimeout(timer);
  if (!isOpen() || document.hidden) return;
  timer = setTimeout(pulse, INTERVAL);
  await check().catch(report);
}

export function startPulse() {
  document.addEventListener("visibilitychange", pulse);
  addEventListener("online", pulse);
  find("#agent").addEventListener("change", pulse);
  find("dialog").addEventListener("conversation", pulse);
}
