// The open conversation.
import { handle } from "./actions.js";
import { get, pause, post } from "./api.js";
import { restoreCorrections } from "./corrections.js";
import { draw, find, root } from "./dom.js";
import { follow, isBusy, isWorking } from "./follow.js";
import { announce, report } from "./notices.js";
import { recall, remember, watch } from "./store.js";
import { restoreTicks } from "./ticks.js";
import { expectWrites, noteWrites } from "./writes.js";

/** `stamp` changes with every turn, decision and undo. `first` is the oldest turn on screen. */
export const current = { id: recall("conversation") ?? "", stamp: "", first: "" };

const lastTurn = () => find(".turn:last-of-type");
const busyTurns = () => [...root.querySelectorAll(".turn")].filter(isBusy);
let latestRequest = 0;
let latestDrawing;
let atEnd = true;

function select(id) {
  Object.assign(current, { id, first: "" });
  atEnd = true;
  if (!id) pickAgent(recall("agent") ?? find("#agent").options[0].value);
}

/** An agent that the user can no longer use leaves the choice as it is. */
function pickAgent(id) {
  const picker = find("#agent");
  if ([...picker.options].some(({ value }) => value === id)) picker.value = id;
}

export async function openConversation(id) {
  select(id);
  remember("conversation", id);
  await refresh();
  find("dialog").dispatchEvent(new Event("conversation"));
}

/** Callers go on to read the panel, so one that is overtaken waits for the later one's drawing. */
export function refresh() {
  latestDrawing = fetchAndDraw(++latestRequest);
  return latestDrawing;
}

async function fetchAndDraw(request) {
  const query = { id: current.id, first: current.first, agent: find("#agent").value };
  const { html, title, agent, ...state } = await get("conversation/", query);
  if (request !== latestRequest) return latestDrawing;
  if (!current.first && agent !== null) pickAgent(agent);
  Object.assign(current, state);
  find("#title").textContent = title;
  draw(find("#thread"), html);
  settle();
  for (const turn of busyTurns()) {
    const tell = isWorking(turn) ? readOut : readOutUndo;
    follow(turn, settle).then((ended) => ended && finish(turn, tell)).catch(report);
  }
}

function settle() {
  find("#composer").classList.toggle("working", isWorking(lastTurn()));
  restoreTicks();
  restoreCorrections();
  noteWrites(busyTurns().length > 0);
}

function finish(turn, tell) {
  if (!isBusy(turn)) tell(turn);
  // It may have published the drafts of an earlier turn.
  return refresh();
}

function readOut(turn) {
  const said = [...turn.querySelectorAll("[data-say]")];
  const answer = said.findLastIndex((element) => element.matches(".prose"));
  announce(said.slice(Math.max(answer, 0)).map(({ textContent }) => textContent).join(" "));
}

function readOutUndo(turn) {
  const receipt = turn.querySelector(".receipt");
  announce(receipt.querySelector(".error")?.textContent ?? receipt.dataset.undone);
}

/** Without a connection, post again once there is one, if the redrawn panel still `needs` it. */
async function deliver(path, data, needs) {
  for (let attempt = 0; ; attempt++) {
    try {
      // The request may have arrived, and only its answer been lost.
      if (attempt) await refresh();
      return attempt && !needs() ? undefined : await post(path, data);
    } catch (failure) {
      if (failure.kind !== "offline") throw failure;
      report(failure);
      await pause(Math.min(1000 + attempt * 500, 5000));
    }
  }
}

/** Post to a view that changes the conversation, and show the outcome here and in other tabs. */
export async function change(path, data, needs, onAccepted) {
  let answer;
  expectWrites();
  try {
    answer = await deliver(path, data, needs);
    if (!answer) return;
    onAccepted?.();
    if (answer.conversation && answer.conversation !== current.id) {
      select(answer.conversation);
      remember("conversation", answer.conversation);
    }
    if (answer.turn) atEnd = true;
    expectWrites(answer.turn);
  } finally {
    remember("changed", Date.now());
    await refresh().catch(report);
  }
  // A quick turn has ended before anything follows it.
  const shown = find(`#turn-${answer.turn}`);
  if (shown && !isBusy(shown)) readOut(shown);
}

/** A button whose request has been carried out is no longer shown. */
function press({ dataset: { to } }) {
  return change(to, undefined, () => find(`[data-to="${to}"]`)?.offsetParent);
}

function keepAtEnd(scroller) {
  let top = 0;
  scroller.onscroll = () => {
    const rest = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
    if (rest < 24 || scroller.scrollTop < top) atEnd = rest < 24;
    top = scroller.scrollTop;
  };
  // What the reader unfolds stays where they are looking.
  scroller.addEventListener("click", ({ target }) => {
    if (target.closest("summary")) atEnd = false;
  });
  const observer = new ResizeObserver(() => {
    if (!atEnd) return;
    // A card is read from its top, however long it is.
    const card = find(".review")?.offsetTop ?? Infinity;
    scroller.scrollTop = Math.min(scroller.scrollHeight, card - 12);
  });
  observer.observe(scroller);
  observer.observe(find("#thread"));
}

export function startThread() {
  const scroller = find("#scroller");
  keepAtEnd(scroller);
  pickAgent(recall("agent"));
  find("#agent").onchange = ({ target }) => {
    remember("agent", target.value);
    refresh().catch(report);
  };
  const catchUp = () => find("dialog").open && refresh().catch(report);
  watch("changed", catchUp);
  watch("conversation", (id) => {
    select(id ?? "");
    catchUp();
  });
  handle({
    stop: () => change(`turns/${lastTurn().dataset.turn}/stop/`, undefined, () => true),
    post: press,
    async undo(button) {
      const turn = button.closest(".turn");
      await press(button);
      if (!isBusy(turn)) readOutUndo(turn);
    },
    async earlier(button) {
      const anchor = find(".turn");
      const before = anchor.offsetTop - scroller.scrollTop;
      current.first = button.value;
      atEnd = false;
      await refresh();
      scroller.scrollTop = anchor.offsetTop - before;
      scroller.focus();
    },
  });
}
