// Switches between the sides and widths of a page. A side is fetched when it is first shown.
const find = (selector) => document.querySelector(selector);
const form = find("form");
const stage = find("#stage");
const dialog = window.frameElement?.closest("dialog");
const colorScheme = dialog ? getComputedStyle(dialog).colorScheme : "";
const loaded = new WeakSet();
let frames = {};
let visited = -1;

const current = () => frames[form.elements.side.value];

function marksIn(frame) {
  const marks = frame.contentDocument?.querySelectorAll("[data-aitools-changed]") ?? [];
  return [...marks].filter((mark) => mark.getClientRects().length);
}

function closeOnEscape(event) {
  if (event.key === "Escape") dialog?.close();
}

/** Unlike scrollIntoView, this moves no page around the frame. */
function reveal(frame, mark) {
  const view = frame.contentWindow;
  const { top, height } = mark.getBoundingClientRect();
  view.scrollBy({ top: top - Math.max(80, (view.innerHeight - height) / 2), behavior: "instant" });
}

function revealFirst(frame) {
  const [mark] = marksIn(frame);
  visited = 0;
  if (mark?.getBoundingClientRect().bottom > frame.clientHeight) reveal(frame, mark);
}

function addFrame(side, top) {
  const address = new URL(location);
  address.searchParams.set("page", form.elements.page.value);
  address.searchParams.set("side", side);
  const frame = document.createElement("iframe");
  Object.assign(frame, { sandbox: "allow-same-origin", title: stage.dataset[side], src: address });
  frame.onload = () => {
    loaded.add(frame);
    const page = frame.contentDocument;
    page?.addEventListener("keydown", closeOnEscape);
    page?.querySelector("html.notice")?.style.setProperty("color-scheme", colorScheme);
    if (page && top) frame.contentWindow.scrollTo({ top, behavior: "instant" });
    else revealFirst(frame);
    describe();
  };
  stage.append(frame);
  return frame;
}

function showSide() {
  const side = form.elements.side.value;
  const shown = stage.querySelector("iframe:not([inert])");
  const top = shown?.contentDocument && marksIn(shown).length ? shown.contentWindow.scrollY : null;
  frames[side] ??= addFrame(side, top);
  for (const frame of stage.children) frame.inert = frame !== current();
  if (top !== null && current().contentDocument) {
    current().contentWindow.scrollTo({ top, behavior: "instant" });
  }
  describe();
}

function describe() {
  const frame = current();
  const page = loaded.has(frame) ? frame.contentDocument : null;
  const isDrawing = Boolean(page && !page.querySelector("html.notice"));
  const isMarked = isDrawing && marksIn(frame).length > 0;
  stage.ariaBusy = !loaded.has(frame);
  find("#loading").hidden = loaded.has(frame);
  find("#unmarked").hidden = !isDrawing || isMarked;
  find("#blocked").hidden = !page?.querySelector("[data-aitools-blocked]");
  find("#next").disabled = !isMarked;
}

/** The page is laid out at the chosen width, and scaled down where there is less room. */
function fit() {
  const width = Number(form.elements.width.value);
  stage.style.setProperty("--width", `${width}px`);
  stage.style.setProperty("--scale", Math.min(1, stage.clientWidth / width));
}

function start() {
  if (matchMedia("(max-width: 600px)").matches) form.elements.width.value = "390";
  form.onchange = ({ target }) => {
    if (target.name === "width") {
      fit();
      const mark = marksIn(current())[visited];
      if (mark) reveal(current(), mark);
      return;
    }
    if (target.name === "page") {
      stage.replaceChildren();
      frames = {};
    }
    showSide();
  };
  find("#next").onclick = () => {
    const marks = marksIn(current());
    visited = (visited + 1) % marks.length;
    reveal(current(), marks[visited]);
  };
  new ResizeObserver(fit).observe(stage);
  fit();
  showSide();
}

document.documentElement.style.colorScheme = colorScheme;
document.addEventListener("keydown", closeOnEscape);
Object.assign(find("#close"), { hidden: !dialog, onclick: () => dialog.close() });
if (form) start();
