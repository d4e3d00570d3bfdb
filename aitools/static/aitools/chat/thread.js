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

function select(id) {
  Object.assign(current, { id, first: "" });
  knownWrites.clear();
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

export async function refresh() {
  const request = ++latestRequest;
  const query = { id: current.id, first: current.first, agent: find("#agent").value };
  const { html, title, agent, ...state } = await get("conversation/", query);
  if (request !== latestRequest) return;
  if (!current.first && agent !== null) pickAgent(agent);
  Object.assign(current, state);
  find("#title").textContent = title;
  draw(find("#thread"), html);
  settle();
  const turn = lastTurn();
  if (isWorking(turn)) follow(turn).then((ended) => ended && finish(turn)).catch(report);
}

function settle() {
  const working = isWorking(lastTurn());
  find("#composer").classList.toggle("working", working);
  restoreTicks();
  for (const { dataset } of root.querySelectorAll(".turn")) {
    const known = knownWrites.get(dataset.turn) ?? dataset.writes;
    // A page that is replaced in the middle of a turn would only have to be replaced again.
    const later = working || dataset.status === "waiting";
    knownWrites.set(dataset.turn, later ? known : dataset.writes);
    if (!later && known !== dataset.writes) refreshPage(dataset.turn).catch(report);
  }
}

async function finish(turn) {
  if (isWorking(turn)) return refresh();
  settle();
  readOut(turn);
}

function readOut(turn) {
  const said = [...turn.querySelectorAll("[data-say]")];
  const answer = said.findLastIndex((element) => element.matches(".prose"));
  announce(said.slice(Math.max(answer, 0)).map(({ textContent }) => textContent).join(" "));
}

/** Post to a view that changes the conversation, and show the outcome here and in other tabs. */
export async function change(path, data, onAccepted) {
  let turn, conversation;
  try {
    ({ conversation, turn } = await post(path, data));
    onAccepted?.();
    if (conversation && conversation !== current.id) {
      select(conversation);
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
  // A quick turn has ended before anything follows it.
  const shown = turn && find(`#turn-${turn}`);
  if (shown && !isWorking(shown)) readOut(shown);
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
    stop: () => change(`turns/${lastTurn().dataset.turn}/stop/`),
    post: ({ dataset }) => change(dataset.to),
    undo: ({ dataset }) => change(dataset.to, undefined, () => announce(dataset.done)),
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
