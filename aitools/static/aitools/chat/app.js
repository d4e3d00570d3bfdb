// Builds the panel when it is first opened. The launcher calls `toggle` and `restore`.
import { handle, startActions } from "./actions.js";
import { get } from "./api.js";
import { startAttachments } from "./attachments.js";
import { startComposer } from "./composer.js";
import { closePanel, isOpen, openPanel, startDock } from "./dock.js";
import { config, find, host, parse, root } from "./dom.js";
import { closeDrawer, startDrawer } from "./drawer.js";
import { report, startNotices } from "./notices.js";
import { pulse, startPulse } from "./pulse.js";
import { startReview } from "./review.js";
import { refresh, startThread } from "./thread.js";
import { startTicks } from "./ticks.js";
import { noteLocation, noteSelection, startWhereabouts } from "./whereabouts.js";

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
  startAttachments();
  startWhereabouts();
  startTicks();
  startReview();
  startDrawer();
  startPulse();
  handle({ close: closePanel });
  root.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    if (!closeDrawer()) closePanel();
  });
}

async function open({ focus }) {
  built ??= build().catch((failure) => {
    built = undefined;
    throw failure;
  });
  await built;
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
