// The service worker. It shows notifications, and caches nothing.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("push", (event) => {
  const { title, body, path, tag } = event.data?.json() ?? {};
  const look = { body, tag, renotify: true, data: path, icon: "/static/app/icon.png" };
  event.waitUntil(worker.registration.showNotification(title, look));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

/** @param {string} path */
async function show(path) {
  const [tab] = await worker.clients.matchAll({ type: "window" });
  await (tab ? (await tab.focus()).navigate(path) : worker.clients.openWindow(path));
}
