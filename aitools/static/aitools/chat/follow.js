// Follows a turn while the server works on it.
import { get, pause } from "./api.js";
import { draw, redraw } from "./dom.js";
import { report } from "./notices.js";

// In milliseconds. Polls start quickly and slow down, since a server may count its requests.
const PAUSE_WITH_NEWS = 1200;
const PAUSE_WITHOUT = 3000;

const followed = new WeakSet();

export const isWorking = (turn) => turn?.dataset.status === "working";
export const isBusy = (turn) => isWorking(turn) || turn.dataset.status === "undoing";

/** Keep the turn's element up to date. Resolves to whether it has stopped working, or is gone. */
export async function follow(turn, onRedraw) {
  if (followed.has(turn)) return false;
  followed.add(turn);
  let position = {};
  let wait = 0;
  // Also with the panel closed: the page behind it must learn of a write.
  while (turn.isConnected && isBusy(turn)) {
    try {
      const news = await get(`turns/${turn.dataset.turn}/`, position);
      position = news.position;
      if (news.html) {
        redraw(turn, news.html);
        onRedraw();
      }
      const live = turn.querySelector(".live");
      if (!live) break;
      if (news.live) draw(live, news.live);
      wait = Math.max(wait, news.pause);
      // A long answer is drawn less often, as each drawing costs more.
      await pause(Math.max(wait, live.textContent.length / 40));
      wait = Math.min(wait * 1.15, news.live ? PAUSE_WITH_NEWS : PAUSE_WITHOUT);
    } catch (failure) {
      if (failure.kind === "gone") return true;
      report(failure);
      await pause(2000);
    }
  }
  followed.delete(turn);
  return turn.isConnected && !isBusy(turn);
}
