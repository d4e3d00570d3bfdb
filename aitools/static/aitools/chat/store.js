// What is remembered across pages and tabs, apart for each user of this browser.
import { config } from "./dom.js";

const keyOf = (name) => `aitools:${config.user}:${name}`;

export const recall = (name) => JSON.parse(localStorage.getItem(keyOf(name)));

export function remember(name, value) {
  localStorage.setItem(keyOf(name), JSON.stringify(value));
}

/** Call `listener` with the new value when another tab remembers one. */
export function watch(name, listener) {
  addEventListener("storage", ({ key }) => {
    if (key === keyOf(name)) listener(recall(name));
  });
}

export const forget = (name) => localStorage.removeItem(keyOf(name));
