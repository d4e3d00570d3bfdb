// Opens the viewer at `address` over the current page. `opener` lends it its colour scheme.
export function openPreview(address, opener) {
  const dialog = document.createElement("dialog");
  const frame = Object.assign(document.createElement("iframe"), { src: address });
  dialog.ariaLabel = frame.title = opener.textContent.trim();
  // Set here, because the page around it is the site's own and has no styles of ours.
  const gap = "clamp(0px, 4vw - 30px, 20px)";
  dialog.style.cssText = `all: initial; position: fixed; inset: ${gap}; overflow: hidden;
    border-radius: calc(${gap} * 0.6); background: Canvas; box-shadow: 0 0 0 100vmax #0008`;
  frame.style.cssText =
    "all: initial; display: block; width: 100%; height: 100%; color-scheme: inherit";
  dialog.style.colorScheme = getComputedStyle(opener).colorScheme;
  dialog.append(frame);
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}
