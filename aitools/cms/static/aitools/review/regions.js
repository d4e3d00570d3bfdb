// Asks for the page anew and exchanges the parts that differ, so typing, focus and scrolling stay.
const POLL_MS = 2000;

/** By the id of its field, what has been typed and not sent. It outlasts going to other items. */
export const typed = new Map();

const sourceOf = (region) => region.outerHTML.replace(/"csrfmiddlewaretoken" value="\w+"/g, "");
const regionsIn = (page) => [...page.querySelectorAll("[data-region]")];
const sources = new Map(regionsIn(document).map((each) => [each.id, sourceOf(each)]));
const byId = (id) => document.getElementById(id);
let queue = Promise.resolve();
let timer;

/** One after the other, so that a quick second key acts on what the first has brought. */
export function inTurn(step) {
  queue = queue.then(step).catch(showNoAnswer);
}

/** Resolves to the text of the server's refusal, if there is one. */
export async function load(address, { body, isPoll } = {}) {
  clearTimeout(timer);
  try {
    const response = await fetch(address, body && { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.getElementById("review-list")) throw new Error(response.statusText);
    // The end of a long write also changes what is outside the regions.
    if (byId("review-writing") && !page.getElementById("review-writing")) return location.reload();
    const refusal = page.getElementById("review-error").textContent.trim();
    // A box that was clicked is no longer as its markup says.
    if (body) sources.clear();
    for (const region of regionsIn(page)) {
      // A refusal stays until the next action, but "no answer" is over with any answer.
      if (!(isPoll && region.id === "review-error" && sources.has(region.id))) exchange(region);
    }
    pinAddress(address);
    return refusal;
  } finally {
    pollIfAtWork();
  }
}

/** The address names the item in view, so that an action or a reload leaves it there. */
export function pinAddress(address) {
  const url = new URL(address, location);
  const item = byId("review-item-name").dataset.item;
  if (item) url.searchParams.set("item", item);
  history.replaceState(null, "", url);
}

export function pollIfAtWork() {
  if (!document.querySelector("[data-at-work]")) return;
  timer = setTimeout(() => inTurn(() => load(location.href, { isPoll: true })), POLL_MS);
}

function exchange(region) {
  if (sources.get(region.id) === sourceOf(region)) return;
  sources.set(region.id, sourceOf(region));
  const old = byId(region.id);
  const focused = document.activeElement.id;
  const opened = [...old.querySelectorAll("details[id][open]")].map((each) => each.id);
  const scrolled = byId("review-rows").scrollTop;
  old.toggleAttribute("data-at-work", region.hasAttribute("data-at-work"));
  old.replaceChildren(...region.childNodes);
  byId("review-rows").scrollTop = scrolled;
  for (const id of opened) byId(id)?.setAttribute("open", "");
  for (const [id, value] of typed) {
    if (!old.contains(byId(id))) continue;
    byId(id).value = value;
    byId(id).closest("details").open = true;
  }
  if (document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
}

function showNoAnswer() {
  const note = document.createElement("p");
  note.className = "aitools-note aitools-bad";
  note.textContent = document.querySelector("[data-offline]").dataset.offline;
  sources.delete("review-error");
  byId("review-error").replaceChildren(note);
}
