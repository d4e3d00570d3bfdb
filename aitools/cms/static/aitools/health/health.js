// One count after the other, so that a large site keeps only one of the server's workers busy.
document.addEventListener("DOMContentLoaded", async () => {
  for (const figure of document.querySelectorAll("[data-count-url]")) {
    const response = await fetch(figure.dataset.countUrl, { redirect: "error" }).catch(() => null);
    figure.textContent = figure.dataset.count = response?.ok ? await response.text() : "?";
    figure.removeAttribute("aria-busy");
  }
});
