// All that a page loads while the assistant is closed.
const script = document.querySelector("script[data-aitools-chat]");
const config = script.dataset;
const page = document.documentElement;

// Noted from the start, so that the assistant never reloads a page that was typed in.
addEventListener("input", ({ target }) => {
  if (target.isContentEditable || target.form?.method === "post") page.dataset.aitoolsEdited = "";
}, true);
// Pickers and choosers change a form without an input event.
addEventListener("click", ({ target }) => {
  if (target.closest?.("form[method=post i] :is(a, button)")) page.dataset.aitoolsEdited = "";
}, true);

addEventListener("keydown", (event) => {
  const { keyCode, ctrlKey, metaKey, altKey, shiftKey } = event;
  // Unlike `key`, the key code is that of J with Caps Lock or a Cyrillic layout too.
  if (keyCode === 74 && (ctrlKey || metaKey) && !altKey && !shiftKey) {
    event.preventDefault();
    top.postMessage("aitools:toggle", location.origin);
  }
}, true);

function mount() {
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const host = create("aitools-chat", { hidden: true });
  const button = create("button", {
    part: "launcher", textContent: config.label, title: config.hint,
  });
  Object.assign(host.dataset, config);
  host.nonce = script.nonce;
  host.attachShadow({ mode: "open" }).append(button);
  const sheet = create("link", { rel: "stylesheet", href: config.pageCss, nonce: script.nonce });
  const styled = new Promise((resolve) => (sheet.onload = resolve));
  styled.then(() => (host.hidden = false));
  // After an edit django CMS replaces all that is in the head and the body.
  host.append(sheet);
  page.append(host);
  const prefix = `aitools:${config.user}:`;
  if (localStorage.getItem(`${prefix}open`) === "true") run("restore");
  else if (localStorage.getItem(`${prefix}following`)) run("attend");
  addEventListener("storage", ({ key }) => key === `${prefix}written` && run("attend"));

  async function run(command) {
    await styled;
    try {
      await (await import(config.app))[command]();
      button.textContent = config.label;
      host.className = "";
    } catch (error) {
      button.textContent = config.unavailable;
      host.className = "failed";
      console.warn(error);
    }
  }

  button.onclick = () => run("toggle");
  addEventListener("message", ({ data, origin }) => {
    if (data === "aitools:toggle" && origin === location.origin) run("toggle");
  });
  // django CMS redraws its toolbar, so the button there is found at the time of the click.
  addEventListener("click", (event) => {
    if (!event.target.closest?.(".aitools-toggle")) return;
    event.preventDefault();
    event.stopPropagation();
    run("toggle");
  }, true);
}

// Sideframes and modals load this too. The page around them has the one instance.
if (self === top) mount();
