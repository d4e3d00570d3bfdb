// Files that go with the next message: picked, pasted or dropped.
import { handle } from "./actions.js";
import { find } from "./dom.js";
import { recallFiles, rememberFiles } from "./files.js";
import { notice } from "./notices.js";
import { remember, watch } from "./store.js";

const files = new Map();

export function attach(file) {
  const picker = find("#picker").dataset;
  const isImage = file.type.startsWith("image/");
  if (isImage && !("images" in find("#agent").selectedOptions[0].dataset)) {
    return notice("refused", picker.noImages);
  }
  if (files.size >= Number(picker.count) || file.size > Number(picker.size)) {
    return notice("refused", picker.limits);
  }
  show(file);
  save();
}

function show(file) {
  const chip = find("#file-chip").content.firstElementChild.cloneNode(true);
  chip.querySelector("span").textContent = file.name;
  chip.querySelector("button").ariaLabel += ` ${file.name}`;
  find("#files").append(chip);
  files.set(chip, file);
}

function detach(chip) {
  files.delete(chip);
  chip.remove();
}

// A browser that stores no files still sends them.
function save() {
  rememberFiles([...files.values()]).then(() => remember("files", Date.now()), console.warn);
}

async function restore() {
  const stored = await recallFiles().catch(() => []);
  [...files.keys()].forEach(detach);
  stored.forEach(show);
}

export function addFiles(data) {
  for (const file of files.values()) data.append("files", file);
}

export const fileNames = () => [...files.values()].map(({ name }) => name);

export function forgetFiles(sent) {
  for (const [chip, { name }] of files) if (sent.includes(name)) detach(chip);
  save();
}

export async function startAttachments() {
  const picker = find("#picker");
  const panel = find("dialog");
  picker.onchange = () => {
    [...picker.files].forEach(attach);
    picker.value = "";
  };
  find("#text").onpaste = (event) => {
    const { files: pasted, types } = event.clipboardData;
    // Office programs put a picture of the copied text beside the text.
    if (!pasted.length || types.includes("text/rtf")) return;
    event.preventDefault();
    [...pasted].forEach(attach);
  };
  panel.ondragover = (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  };
  panel.ondrop = (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    [...event.dataTransfer.files].forEach(attach);
  };
  handle({
    pick: () => picker.click(),
    detach(button) {
      detach(button.parentElement);
      save();
    },
  });
  watch("files", restore);
  await restore();
}
