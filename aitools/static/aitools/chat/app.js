// Builds the panel when it is first needed. The launcher calls `toggle`, `restore` and `attend`.
import { handle, startActions } from "./actions.js";
import { get } from "./api.js";
import { startAttachments } from "./attachments.js";
import { startComposer } from "./composer.js";
import { startCorrections } from "./corrections.js";
import { closePanel, isOpen, openPanel, startDock } from "./dock.js";
import { config, find, host, parse, root } from "./dom.js";
import { closeDrawer, startDrawer } from "./drawer.js";
import { report, startNotices } from "./notices.js";
import { pulse, startPulse } from "./pulse.js";
import { closeForm, startReview } from "./review.js";
import { recall } from "./store.js";
import { refresh, startThread } from "./thread.js";
import { startTicks } from "./ticks.js";
import { noteLocation, noteSelection, startWhereabouts } from "./whereabouts.js";
import { startWrites } from "./writes.js";

let built;

function loadStyles() {
  return new Promise((onload, onerror) => {
    const properties = { rel: "stylesheet", href: config.css, nonce: host.nonce, onload, onerror };
    root.append(Object.assign(document.createElement("link"), properties));
  });
}

async function build() {
  const [{ html }] = await Promise.all([get(""), loadStyles()]);
  root.append(parse(html));
  startNotices();
  startActions();
  startDock();
  startThread();
  startComposer();
  startWhereabouts();
  startTicks();
  startReview();
  startDrawer();
  startPulse();
  startCorrections();
  await startAttachments();
  startWrites();
  find("dialog").addEventListener("wanted", () => open({ focus: false }));
  handle({ close: closePanel });
  root.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    if (!closeDrawer() && !closeForm(event.target)) closePanel();
  });
}

function buildOnce() {
  built ??= build().catch((failure) => {
    built = undefined;
    throw failure;
  });
  return built;
}

async function open({ focus }) {
  await buildOnce();
  openPanel();
  noteSelection();
  if (focus) find("#text").focus();
  await Promise.all([refresh(), noteLocation()]).catch(report);
  await pulse();
}

export async function toggle() {
  if (isOpen()) closePanel();
  else await open({ focus: true });
}

/** Open as it was on the last page. It takes the focus only if it replaced that page itself. */
export async function restore() {
  const focus = Boolean(sessionStorage.getItem("aitools:focus"));
  sessionStorage.removeItem("aitools:focus");
  await open({ focus });
}

/** Stay closed, but see to it that the page does not miss a write. */
export async function attend() {
  await buildOnce();
  if (recall("following")) await refresh().catch(report);
}
