// Comforts of the pages outside the chat.

import { find, findAll, on, showLocalTimes } from "./dom.js";

showLocalTimes(document);
document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

on("submit", "form[data-confirm]", (form, event) => {
  if (!confirm(form.dataset.confirm)) event.preventDefault();
});

on("click", "[data-copy]", async (button) => {
  const text = find("pre", button.closest("figure") ?? document);
  getSelection()?.selectAllChildren(text); // Without TLS there is no clipboard, and this is all that can be done.
  await navigator.clipboard?.writeText(text.textContent ?? "").then(() => (button.textContent = "Copied"));
});

// An element with an id and data-live follows what the server would now show in its place.
async function refresh() {
  const live = findAll("[data-live]");
  if (live.length === 0) return;
  const answer = document.hidden ? null : await fetch(location.href).then((response) => response.text(), () => null);
  const page = new DOMParser().parseFromString(answer ?? "", "text/html");
  showLocalTimes(page);
  for (const element of live) {
    const fresh = page.getElementById(element.id);
    if (fresh && !fresh.isEqualNode(element)) element.replaceWith(fresh);
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 300);
