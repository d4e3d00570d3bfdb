"use strict";
{
  // Rows: a list of objects, each a copy of the disabled blank row at the end.
  const addRow = (rows) => {
    const blank = rows.querySelector(":scope > .aitools-blank");
    const row = blank.firstElementChild.cloneNode(true);
    const taken = rows.querySelectorAll(":scope > .aitools-row > input[type=hidden]");
    const index = Math.max(-1, ...Array.from(taken, (input) => Number(input.value))) + 1;
    // Only the first placeholder is this row's; a later one belongs to rows inside it.
    for (const element of row.querySelectorAll("*")) {
      for (const name of ["name", "id", "for"]) {
        const value = element.getAttribute(name);
        if (value) element.setAttribute(name, value.replace("__row__", index));
      }
    }
    row.querySelector("input[type=hidden]").value = index;
    blank.before(row);
    row.querySelector("input:not([type=hidden]), select, textarea")?.focus();
  };

  document.addEventListener("click", ({ target }) => {
    const rows = target.closest(".aitools-rows");
    if (target.matches(".aitools-add-row")) addRow(rows);
    if (target.matches(".aitools-remove-row")) {
      target.closest(".aitools-row").remove();
      rows.querySelector(":scope > .aitools-add-row").focus();
    }
  });

  document.addEventListener("DOMContentLoaded", () => {
    for (const area of document.querySelectorAll("textarea[data-adopt]")) {
      const button = document.createElement("button");
      Object.assign(button, { type: "button", className: "aitools-adopt" });
      button.textContent = area.dataset.adopt;
      button.addEventListener("click", () => {
        area.value = area.placeholder;
        area.focus();
      });
      area.after(button);
    }
  });

  // A config whose options depend on each other: the server says what they are now.
  const optionsOf = (section) => {
    const rows = section.querySelectorAll(":scope > fieldset > .form-row");
    return JSON.parse(section.dataset.options).map((option, i) => ({ ...option, row: rows[i] }));
  };

  let latest;
  const refresh = async (section) => {
    const form = section.closest("form");
    const body = new FormData(form);
    for (const { name } of optionsOf(section)) body.append("_refresh", name);
    const request = fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    latest = request;
    section.ariaBusy = "true";
    // If this fails the form stays as it is, and saving it brings the options up to date.
    const html = await request.then((response) => response.text()).catch(() => "");
    if (latest !== request) return;
    section.ariaBusy = null;
    const page = new DOMParser().parseFromString(html, "text/html");
    const fresh = page.getElementById(section.id);
    if (fresh) merge(section, fresh);
  };

  // Options that did not change stay in place, and with them the focus and what was typed.
  const merge = (section, fresh) => {
    const current = new Map(optionsOf(section).map(({ digest, row }) => [digest, row]));
    const rows = optionsOf(fresh).map(({ digest, row }) => current.get(digest) ?? row);
    for (const row of current.values()) if (!rows.includes(row)) row.remove();
    let previous = section.querySelector("h2");
    for (const row of rows) {
      if (previous.nextElementSibling !== row) previous.after(row);
      previous = row;
    }
    section.dataset.options = fresh.dataset.options;
  };

  document.addEventListener("change", ({ target }) => {
    const section = target.closest("#aitools-config[data-dependent]");
    if (section) refresh(section);
  });
}
