// Follows a turn while the server works on it.
import { get } from "./api.js";
import { isOpen } from "./dock.js";
import { draw, redraw } from "./dom.js";
import { report } from "./notices.js";

const followed = new WeakSet();
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const isWorking = (turn) => turn?.dataset.status === "working";

/** Keep the turn's element up to date. Resolves to whether it has stopped working, or is gone. */
export async function follow(turn) {
  if (followed.has(turn)) return false;
  followed.add(turn);
  let position = {};
  let quiet = 0;
  while (turn.isConnected && isWorking(turn) && isOpen()) {
    try {
      const news = await get(`turns/${turn.dataset.turn}/`, position);
      position = news.position;
      if (news.html) redraw(turn, news.html);
      const live = turn.querySelector(".live");
      if (live && "live" in news) draw(live, news.live);
      quiet = "live" in news ? 0 : quiet + 1;
      const length = live?.textContent.length;
      // A long answer is drawn less often, as each drawing costs more.
      if (live) await pause(Math.max(news.pause, quiet > 100 ? 300 : 0, length / 40));
    } catch (failure) {
      if (failure.kind === "gone") return true;
      report(failure);
      await pause(2000);
    }
  }
  followed.delete(turn);
  return turn.isConnected && !isWorking(turn);
}
