// The shadow root, and drawing the server's HTML into it.
export const host = document.querySelector("aitools-chat");
export const root = host.shadowRoot;
export const config = host.dataset;

export const find = (selector) => root.querySelector(selector);

// Only our own views' HTML comes through here, escaped by Django's templates.
const rules = { createHTML: (html) => html };
const policy = window.trustedTypes?.createPolicy("aitools", rules) ?? rules;

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = policy.createHTML(html);
  return template.content;
}

/** Make `element` hold `html`, keeping focus, typed text and open details where they are. */
export function draw(element, html) {
  morphChildren(element, parse(html));
}

export function redraw(element, html) {
  morph(element, parse(html).firstElementChild);
}

function morphChildren(parent, wanted) {
  const byId = new Map([...parent.children].map((child) => [child.id, child]));
  const wantedIds = new Set([...wanted.children].map((child) => child.id));
  for (const [id, child] of byId) if (id && !wantedIds.has(id)) child.remove();
  let next = parent.firstChild;
  for (const node of [...wanted.childNodes]) {
    // Moving an element would take its focus, so what stands before it gives way.
    while (node.id && byId.has(node.id) && next && !next.id) {
      const stale = next;
      next = next.nextSibling;
      stale.remove();
    }
    const match = node.id ? byId.get(node.id) : !next?.id && next;
    if (match?.nodeName !== node.nodeName) {
      parent.insertBefore(node, next);
      continue;
    }
    if (match === next) next = next.nextSibling;
    else parent.insertBefore(match, next);
    morph(match, node);
  }
  while (next) {
    const stale = next;
    next = next.nextSibling;
    stale.remove();
  }
}

function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  // The content of these is fetched on its own.
  if (!wanted.hasAttribute("data-keep")) morphChildren(node, wanted);
}
