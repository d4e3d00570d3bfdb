// The lines above the message box, and what a screen reader is told.
import { connection, Failure } from "./api.js";
import { find } from "./dom.js";

/** Show the notice of that name with `text`, or with its own text. `false` hides it. */
export function notice(name, text = true) {
  const element = find(`#notice-${name}`);
  const line = element.querySelector("p");
  if (text && text !== true && line.textContent !== text) line.textContent = text;
  element.hidden = !text;
}

export function report(failure) {
  if (!(failure instanceof Failure)) throw failure;
  if (failure.message) notice("refused", failure.message);
  else notice(failure.kind);
}

export function clearFailures() {
  for (const name of ["refused", "large", "broken", "approved"]) notice(name, false);
}

export function announce(text) {
  find("#announcer").replaceChildren(text);
}

export function startNotices() {
  connection.addEventListener("answer", () => {
    for (const name of ["offline", "expired", "other-user"]) notice(name, false);
  });
}
