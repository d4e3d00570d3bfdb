// The open conversation.
import { handle } from "./actions.js";
import { get, post } from "./api.js";
import { draw, find, root } from "./dom.js";
import { follow, isWorking } from "./follow.js";
import { announce, report } from "./notices.js";
import { refreshPage } from "./page.js";
import { recall, remember, watch } from "./store.js";
import { restoreTicks } from "./ticks.js";

/** `stamp` changes with every turn, decision and undo. `first` is the oldest turn on screen. */
export const current = { id: recall("conversation") ?? "", stamp: "", first: "" };

const lastTurn = () => find(".turn:last-of-type");
// Writes by turn, as the page behind the panel knows them.
const knownWrites = new Map();
let latestRequest = 0;
let atEnd = true;

export async function openConversation(id) {
  Object.assign(current, { id, first: "" });
  remember("conversation", id);
  knownWrites.clear();
  atEnd = true;
  await refresh();
  find("dialog").dispatchEvent(new Event("conversation"));
}

export async function refresh() {
  const request = ++latestRequest;
  const query = { id: current.id, first: current.first, agent: find("#agent").value };
  const { html, title, agent, ...state } = await get("conversation/", query);
  if (request !== latestRequest) return;
  if (!current.first && agent !== null) find("#agent").value = agent;
  Object.assign(current, state);
  find("#title").textContent = title;
  draw(find("#thread"), html);
  settle();
  const turn = lastTurn();
  if (isWorking(turn)) follow(turn).then((ended) => ended && finish(turn));
}

function settle() {
  const working = isWorking(lastTurn());
  find("#composer").classList.toggle("working", working);
  restoreTicks();
  for (const { dataset } of root.querySelectorAll(".turn")) {
    const known = knownWrites.get(dataset.turn) ?? dataset.writes;
    // A page that is replaced in the middle of an answer would only have to be replaced again.
    knownWrites.set(dataset.turn, working ? known : dataset.writes);
    if (!working && known !== dataset.writes) refreshPage(dataset.turn).catch(report);
  }
}

function finish(turn) {
  settle();
  const said = [...turn.querySelectorAll("[data-say]")].slice(-2);
  announce(said.map((element) => element.textContent).join(" "));
}

/** Post to a view that changes the conversation, and show the outcome here and in other tabs. */
export async function change(path, data, onAccepted) {
  try {
    const { conversation, turn } = await post(path, data);
    onAccepted?.();
    if (conversation && conversation !== current.id) {
      Object.assign(current, { id: conversation, first: "" });
      remember("conversation", conversation);
    }
    if (turn) {
      atEnd = true;
      if (!knownWrites.has(turn)) knownWrites.set(turn, "0");
    }
  } finally {
    remember("changed", Date.now());
    await refresh().catch(report);
  }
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
  watch("changed", () => find("dialog").open && refresh().catch(report));
  handle({
    stop: () => change(`turns/${lastTurn().dataset.turn}/stop/`),
    post: (element) => change(element.dataset.to, element.elements && new FormData(element)),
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
