// Puts each field's button and panel on the form. A suggestion only ever goes into the field.
const config = document.getElementById("aitools-field-help").dataset;
const inputIds = JSON.parse(document.getElementById("aitools-field-inputs").textContent);

/** What the user writes in: the input itself, or the Tiptap editor of djangocms-text. */
function controlOf(name) {
  const input = document.getElementById(inputIds[name]);
  const frame = document.getElementById(`${inputIds[name]}_editor`);
  const editor = frame?.querySelector(".tiptap")?.editor;
  if (editor) {
    const write = (html) => editor.chain().setContent(html, { emitUpdate: true }).focus().run();
    frame.style.width = "100%";
    return { input, element: frame, read: () => editor.getHTML(), write };
  }
  // An editor that we do not know has hidden it, and would overwrite what we put there.
  if (!input || getComputedStyle(input).display === "none") return null;
  const write = (text) => {
    input.focus();
    input.select();
    // Unlike setting the value, this keeps the browser's undo and fires the input event.
    document.execCommand("insertText", false, text);
  };
  return { input, element: input, read: () => input.value, write };
}

/** Many themes stack a row's parts and give the field all its width, which leaves no room. */
function placeBeside(field, button) {
  const row = field.parentElement;
  if (getComputedStyle(row).flexDirection === "column") {
    row.style.flexFlow = "row wrap";
    for (const part of row.children) if (part !== field) part.style.flexBasis = "100%";
  }
  field.style.display = "inline-block";
  field.style.boxSizing = "border-box";
  field.style.maxWidth = "calc(100% - 42px)";
  field.after(button);
}

class FieldHelp {
  constructor(template, control) {
    this.name = template.dataset.name;
    this.control = control;
    const parts = document.importNode(template.content, true);
    for (const id of ["toggle", "panel", "status", "suggestion"]) {
      this[id] = parts.getElementById(id);
    }
    const style = parts.querySelector("link");
    const row = control.element.closest(".flex-container");
    const button = this.host(style.cloneNode(), this.toggle);
    placeBeside(control.element, button);
    (row ?? button).after(this.host(style, this.panel));
  }

  /** In a shadow tree, away from the admin theme's styles and from the form's submission. */
  host(style, part) {
    const host = document.createElement("aitools-field-help");
    host.className = part.id;
    const root = host.attachShadow({ mode: "open" });
    root.append(style, part);
    root.addEventListener("click", ({ target }) => this.press(target.closest("button")));
    root.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || this.panel.hidden) return;
      // Or the CMS would close its whole dialog.
      event.stopPropagation();
      this.close();
    });
    return host;
  }

  press(button) {
    if (!button) return;
    if (button.dataset.prompt) this.ask(button);
    else if (button.id === "use") this.use();
    else if (this.panel.hidden) this.open();
    else this.close();
  }

  open() {
    this.panel.hidden = false;
    this.toggle.ariaExpanded = "true";
    this.panel.querySelector("button").focus();
  }

  close() {
    this.request?.abort();
    this.say("");
    this.panel.hidden = true;
    this.toggle.ariaExpanded = "false";
    this.toggle.focus();
  }

  say(text, kind = "") {
    this.suggestion.replaceChildren();
    this.status.textContent = text;
    this.status.className = kind;
  }

  async ask(button) {
    if (this.status.className === "working") return;
    const { signal } = (this.request = new AbortController());
    this.askedAbout = this.control.read();
    this.say(this.panel.dataset.working, "working");
    const answer = await fetch(config.url, { method: "POST", body: this.question(button), signal })
      .then((response) => response.json())
      .catch(() => ({}));
    if (signal.aborted) return;
    if (!answer.html) return this.say(answer.error ?? this.panel.dataset.failed, "error");
    this.say("");
    this.value = answer.value;
    this.suggestion.innerHTML = answer.html;
    // Someone who has gone on to another field keeps their place.
    if (!this.panel.getRootNode().activeElement) return;
    this.suggestion.querySelector("button").focus();
    this.panel.scrollIntoView({ block: "nearest" });
  }

  question(button) {
    const body = new URLSearchParams({
      csrfmiddlewaretoken: new FormData(this.control.input.form).get("csrfmiddlewaretoken"),
      page: config.page,
      field: this.name,
      prompt: button.dataset.prompt,
      language: button.parentElement.querySelector("select")?.value ?? "",
    });
    for (const name in inputIds) body.set(`value-${name}`, controlOf(name)?.read() ?? "");
    return body;
  }

  use() {
    if (this.control.read() !== this.askedAbout) {
      this.say(this.panel.dataset.changed, "error");
      this.panel.querySelector("button").focus();
      return;
    }
    this.close();
    this.control.write(this.value);
  }
}

// Editors replace their text areas when the document is ready, which is after this has run.
addEventListener("load", () => {
  for (const template of document.querySelectorAll("template.aitools-field-help")) {
    const control = controlOf(template.dataset.name);
    if (control) new FieldHelp(template, control);
  }
});
