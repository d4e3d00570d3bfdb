// The message box.
import { handle } from "./actions.js";
import { addFiles, forgetFiles, hasFiles } from "./attachments.js";
import { find } from "./dom.js";
import { recall, remember, watch } from "./store.js";
import { change, current } from "./thread.js";
import { addWhereabouts, forgetSelection } from "./whereabouts.js";

function show(text) {
  const box = find("#text");
  if (box.value !== text) box.value = text;
  // The wrapper holds an unseen copy of the text, which gives the box its height.
  box.parentElement.dataset.text = text;
}

function write(text) {
  show(text);
  remember("draft", text);
}

/** Put text in the box, after whatever the user has typed there. */
export function insert(text) {
  const box = find("#text");
  write(box.value.trim() && box.value !== text ? `${box.value}\n${text}` : text);
  box.focus();
}

async function send(form) {
  const box = find("#text");
  const text = box.value;
  if (!(text.trim() || hasFiles()) || form.classList.contains("working")) return;
  const data = new FormData(form);
  data.set("conversation", current.id);
  addWhereabouts(data);
  addFiles(data);
  // The text stays in the box until the server has it.
  await change("send/", data, () => {
    write(box.value.startsWith(text) ? box.value.slice(text.length) : box.value);
    forgetFiles();
    forgetSelection();
  });
}

export function startComposer() {
  const box = find("#text");
  show(recall("draft") ?? "");
  watch("draft", (text) => show(text ?? ""));
  box.oninput = () => write(box.value);
  box.onkeydown = (event) => {
    // An input method confirms a word with Enter. Safari tells of that by the key code alone.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) {
      return;
    }
    event.preventDefault();
    box.form.requestSubmit();
  };
  handle({ send, insert: (button) => insert(button.dataset.text) });
}
