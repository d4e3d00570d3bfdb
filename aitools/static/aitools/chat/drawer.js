// The lists that slide over the conversation: the history and the prompt library.
import { handle } from "./actions.js";
import { get, post } from "./api.js";
import { insert } from "./composer.js";
import { draw, find } from "./dom.js";
import { report } from "./notices.js";
import { remember } from "./store.js";
import { current, openConversation, refresh } from "./thread.js";

let list;
let latestRequest = 0;

async function fill() {
  const request = ++latestRequest;
  const query = { q: find("#search").value, agent: find("#agent").value, id: current.id };
  const { html } = await get(`${list}/`, query);
  if (request === latestRequest) draw(find("#list"), html);
}

function setOpen(open) {
  find("#drawer").hidden = !open;
  find("#scroller").hidden = find("#composer").hidden = open;
}

/** Returns whether it was open. */
export function closeDrawer() {
  if (find("#drawer").hidden) return false;
  setOpen(false);
  find("#text").focus();
  return true;
}

async function openDrawer(button) {
  if (list === button.value && closeDrawer()) return;
  list = button.value;
  find("#search").value = "";
  find("#list").replaceChildren();
  await fill();
  find("#drawer-title").textContent = button.ariaLabel;
  const draft = find("#list textarea");
  if (draft) draft.value = find("#text").value;
  setOpen(true);
  find("#search").focus();
}

async function editList(element) {
  if (element.dataset.confirm && !confirm(element.dataset.confirm)) return;
  const data = element.elements ? new FormData(element) : undefined;
  await post(element.dataset.to, data);
  element.closest("details")?.removeAttribute("open");
  remember("changed", Date.now());
  await Promise.all([fill(), refresh()]);
  element.reset?.();
}

export function startDrawer() {
  let typing;
  find("#search").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => fill().catch(report), 150);
  };
  handle({
    openDrawer,
    closeDrawer,
    editList,
    async open(button) {
      await openConversation(button.value);
      closeDrawer();
      find("#text").focus();
    },
    usePrompt(button) {
      closeDrawer();
      insert(button.dataset.text);
    },
  });
}
