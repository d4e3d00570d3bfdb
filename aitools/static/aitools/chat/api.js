// Requests to the chat's views.
import { config } from "./dom.js";

/** `kind` names one of the panel's notices; or, with the server's message, is gone or refused. */
export class Failure extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** Fires "answer" for each request that reached a view. */
export const connection = new EventTarget();

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let csrfToken = "";

async function request(path, options) {
  let response, data;
  try {
    const headers = { "X-CSRFToken": csrfToken, "Aitools-User": encodeURIComponent(config.user) };
    response = await fetch(config.aitoolsChat + path, { redirect: "manual", headers, ...options });
    // A proxy may add a charset.
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    if (isJson) data = await response.json();
  } catch {
    throw new Failure("offline");
  }
  // The admin answers an expired login with a redirect to its login page.
  if (response.type === "opaqueredirect") throw new Failure("expired");
  if (!data) throw new Failure(kindOf(response.status));
  connection.dispatchEvent(new Event("answer"));
  if (data.notice) throw new Failure(data.notice);
  if (!response.ok) throw new Failure(response.status === 404 ? "gone" : "refused", data.error);
  csrfToken = data.csrfToken ?? csrfToken;
  return data;
}

function kindOf(status) {
  if (status >= 502 && status <= 504) return "offline";
  return { 403: "expired", 413: "large" }[status] ?? "broken";
}

export function get(path, query) {
  const address = query ? `${path}?${new URLSearchParams(query)}` : path;
  return request(address, { signal: AbortSignal.timeout(30_000) });
}

export async function post(path, body) {
  const send = () => request(path, { method: "POST", body });
  try {
    return await send();
  } catch (failure) {
    if (failure.kind !== "expired") throw failure;
    // A new login in another tab changes the token. No view ran, so it is safe to send again.
    await get("state/");
    return send();
  }
}
