// While test prompts wait, each post lets the server judge one and start the next.
const PAUSE_MS = 1500;

let form = document.getElementById("aitools-trials");
let leaving = false;
document.addEventListener("submit", () => (leaving = true));

while ("busy" in form.dataset) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (leaving) break;
  const response = await fetch("", { method: "POST", body: new FormData(form) }).catch(() => null);
  if (!response || response.status >= 500) continue;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(form.id);
  if (!fresh) {
    // The session has ended, or the right was taken away. The page itself says which.
    location.reload();
    break;
  }
  // Left alone while it reads the same, so that focus and a selection survive.
  if (fresh.textContent !== form.textContent) {
    form.replaceWith(fresh);
    form = fresh;
  }
}
