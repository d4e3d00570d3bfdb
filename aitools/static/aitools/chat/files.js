// Unsent files, which localStorage is too small for. Apart for each user of this browser.
import { config } from "./dom.js";

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let database;

async function table() {
  database ??= settled(Object.assign(indexedDB.open("aitools"), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore("files"),
  }));
  return (await database).transaction("files", "readwrite").objectStore("files");
}

export const recallFiles = async () => (await settled((await table()).get(config.user))) ?? [];

export const rememberFiles = async (files) => settled((await table()).put(files, config.user));
