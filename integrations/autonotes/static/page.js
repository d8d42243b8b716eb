// The pages are plain forms. This adds live progress, local times and a shortcut.

const POLL_MS = 500;

/** @param {HTMLElement} log */
async function follow(log) {
  const list = /** @type {HTMLOListElement} */ (log.querySelector("ol"));
  const lost = /** @type {HTMLElement} */ (document.getElementById("lost"));
  try {
    const response = await fetch(log.dataset.progress ?? "");
    /** @type {{running: boolean, steps: string[]}} */
    const { running, steps } = await response.json();
    if (!running) {
      location.reload();
      return;
    }
    for (const step of steps.slice(list.children.length)) {
      list.appendChild(document.createElement("li")).textContent = step;
    }
    lost.hidden = true;
  } catch {
    lost.hidden = false;
  }
  setTimeout(() => follow(log), POLL_MS);
}

const progress = document.querySelector("[data-progress]");
if (progress instanceof HTMLElement) follow(progress);

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

// The second half of a double click could land on the next proposal's button.
for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault();
  });
}

document.addEventListener("keydown", (event) => {
  // A held key would go on to accept the next proposal, unread.
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  const accept = document.activeElement?.closest("article")?.querySelector("[name=accept]");
  if (accept instanceof HTMLButtonElement) {
    event.preventDefault();
    accept.click();
  }
});
