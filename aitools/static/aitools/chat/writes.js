// Notices that a write has landed, and has the pages of all tabs brought up to date.
import { root } from "./dom.js";
import { report } from "./notices.js";
import { refreshPage } from "./page.js";
import { forget, recall, remember, watch } from "./store.js";

// Each turn's writes as last seen. While more may come they are stored, for the next page.
const known = recall("following") ?? {};
let freshAt = performance.timeOrigin;

export function expectWrites(turn) {
  if (turn) known[turn] ??= "0";
  remember("following", known);
}

export function noteWrites(moreMayCome) {
  for (const { dataset: { turn, writes } } of root.querySelectorAll(".turn")) {
    const before = known[turn] ?? writes;
    known[turn] = writes;
    if (before === writes) continue;
    const told = recall("written");
    if (told?.turn !== turn || told.writes !== writes) {
      remember("written", { turn, writes, at: Date.now() });
    }
    freshAt = Date.now();
    refreshPage(turn).catch(report);
  }
  if (moreMayCome) expectWrites();
  else forget("following");
}

function catchUp(written) {
  if (!(written?.at > freshAt)) return;
  freshAt = Date.now();
  refreshPage(written.turn, { onlyIfChanged: true }).catch(report);
}

export function startWrites() {
  catchUp(recall("written"));
  watch("written", catchUp);
}
