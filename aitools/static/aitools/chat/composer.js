// The message box.
import { handle } from "./actions.js";
import { Failure } from "./api.js";
import { addFiles, attach, fileNames, forgetFiles } from "./attachments.js";
import { find } from "./dom.js";
import { forget, recall, remember, watch } from "./store.js";
import { change, current } from "./thread.js";
import { addWhereabouts, resetWhereabouts, setSelection } from "./whereabouts.js";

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

/** The same message keeps its key until the server has answered, so it is stored only once. */
function addKey(data, content) {
  const last = recall("unanswered");
  const key = last?.content === content ? last.key : crypto.getRandomValues(new Uint32Array(4));
  data.set("key", key);
  data.set("unanswered", last?.key ?? "");
  remember("unanswered", { key: String(key), content });
}

async function send(button) {
  const box = find("#text");
  const text = box.value;
  const names = fileNames();
  if (!(text.trim() || names.length) || box.form.classList.contains("working")) return;
  const data = new FormData(box.form);
  data.set("conversation", current.id);
  if (button.value) data.set(button.value, "1");
  addKey(data, JSON.stringify([text, names]));
  addWhereabouts(data);
  addFiles(data);
  // The text stays in the box until the server has it. Whoever changes it there takes it back.
  await change("send/", data, () => box.value.startsWith(text), () => {
    write(box.value.startsWith(text) ? box.value.slice(text.length) : box.value);
    forget("unanswered");
    forgetFiles(names);
    resetWhereabouts();
  });
}

/** Put a sent message back, with its selection and its files. */
async function editAgain(button) {
  const asked = button.closest(".turn").querySelector(".asked");
  insert(button.dataset.text);
  const selection = asked.querySelector("blockquote");
  if (selection) setSelection(selection.textContent);
  for (const { href, dataset } of asked.querySelectorAll("a")) {
    if (fileNames().includes(dataset.name)) continue;
    const response = await fetch(href, { redirect: "manual" }).catch(() => undefined);
    if (!response?.ok) throw new Failure("broken");
    const content = await response.blob();
    attach(new File([content], dataset.name, { type: content.type }));
  }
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
  find("dialog").addEventListener("conversation", () => forget("unanswered"));
  handle({ send, editAgain, insert: (button) => insert(button.dataset.text) });
}
