// Comforts of the pages outside the chat.

import { find, findAll, messageOf, on, showLocalTimes } from "./dom.js";

history.replaceState(null, "", location.href); // A reload would send a form again, and mint another token or invite.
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

on("click", "[data-fill]", (button) => {
  /** @type {HTMLInputElement} */
  const field = find(`[name=${button.dataset.fill}]`);
  field.value = button.getAttribute("value") ?? "";
  field.focus();
});

/** @param {string} applicationServerKey */
async function subscribe(applicationServerKey) {
  if (!("PushManager" in window)) throw new Error("This browser has no push here. It needs HTTPS, and on iOS the app on the home screen.");
  if ((await Notification.requestPermission()) !== "granted") throw new Error("The browser blocks notifications from this site.");
  await navigator.serviceWorker.register("/worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe(); // It may be another user's, or for another key.
  return (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON();
}

on("submit", "form[data-push]", async (form, event) => {
  event.preventDefault();
  try {
    const { endpoint = "", keys } = await subscribe(form.dataset.push ?? "");
    for (const [name, value] of Object.entries({ endpoint, ...keys })) find(`[name=${name}]`, form).setAttribute("value", value);
    /** @type {HTMLFormElement} */ (form).submit();
  } catch (error) {
    Object.assign(find(".callout", form), { hidden: false, textContent: messageOf(error) });
  }
});

// An element with an id and data-live follows what the server would now show in its place.
async function refresh() {
  const live = findAll("[data-live]");
  if (live.length === 0) return;
  const answer = document.hidden ? null : await fetch(location.href, { headers: { "Lurker-Live": "1" } }).then((response) => response.text()).catch(() => null);
  const page = new DOMParser().parseFromString(answer ?? "", "text/html");
  showLocalTimes(page);
  for (const element of live) {
    const fresh = page.getElementById(element.id);
    if (fresh && !fresh.isEqualNode(element)) element.replaceWith(fresh);
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 300);
