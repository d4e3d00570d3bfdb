// Files that go with the next message: picked, pasted or dropped.
import { handle } from "./actions.js";
import { find } from "./dom.js";
import { notice } from "./notices.js";

const files = new Map();

function attach(file) {
  const picker = find("#picker").dataset;
  const isImage = file.type.startsWith("image/");
  if (isImage && !("images" in find("#agent").selectedOptions[0].dataset)) {
    return notice("refused", picker.noImages);
  }
  const largest = Number(isImage ? picker.imageSize : picker.textSize);
  if (files.size >= Number(picker.count) || file.size > largest) {
    return notice("refused", picker.limits);
  }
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

export function addFiles(data) {
  for (const file of files.values()) data.append("files", file);
}

export const hasFiles = () => files.size > 0;

export const forgetFiles = () => [...files.keys()].forEach(detach);

export function startAttachments() {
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
  handle({ pick: () => picker.click(), detach: (button) => detach(button.parentElement) });
}
