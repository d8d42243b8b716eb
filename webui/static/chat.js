// The chat's entry: it connects, follows the address, and holds the keys that work everywhere.

import "./actions.js";
import "./header.js";
import "./members.js";
import { focusComposer } from "./composer.js";
import { find, on, options } from "./dom.js";
import { showNewest } from "./log.js";
import { clearNotes, noteError } from "./notes.js";
import { close as closePanel } from "./panel.js";
import { listedBuffers, newsIn } from "./sidebar.js";
import { call, listen, tell } from "./socket.js";
import { absorb, emit, isAttentive, shownBuffer, state, storageKey, when } from "./state.js";
import { openSwitcher } from "./switcher.js";

const app = find("#app");
const byTouch = matchMedia("(pointer: coarse)");
let visits = 0;
/** @type {Set<number>} The buffers that this tab has shown, the latest last. */
const trail = new Set([Number(localStorage.getItem(storageKey("last")))]);

const announceView = () => tell("view", { buffer: state.shown, visible: isAttentive() });

/** @param {boolean} open */
function setDrawer(open) {
  app.classList.toggle("drawer", open);
  find("#menu").ariaExpanded = `${open}`;
}

/** @param {number} network */
async function serverBuffer(network) {
  const buffer = [...state.buffers.values()].find((each) => each.network === network && each.kind === "server") ?? (await call("server", { network }));
  state.buffers.set(buffer.id, buffer);
  return buffer.id;
}

/**
 * Returns what a path names: /b/BUFFER, /n/NETWORK, /m/MESSAGE, or else where the user last was.
 * @param {string} path
 * @returns {Promise<{buffer: number, message?: number}>}
 */
async function locate(path) {
  const [, kind, id] = path.split("/");
  if (kind === "m") return { buffer: await call("locate", { message: id }), message: Number(id) };
  if (kind === "n") return { buffer: await serverBuffer(Number(id)) };
  if (kind === "b" && !state.buffers.has(Number(id))) throw new Error("There is no such conversation.");
  if (kind === "b") return { buffer: Number(id) };
  const open = listedBuffers().filter(({ closed }) => !closed);
  const last = [...trail].findLast((visited) => open.some((each) => each.id === visited));
  const [network] = state.networks.keys();
  return { buffer: last ?? open.find((each) => each.kind !== "server")?.id ?? (network ? await serverBuffer(network) : 0) };
}

async function route() {
  const visit = ++visits;
  let failure;
  const { buffer, message } = await locate(location.pathname).catch((error) => {
    failure = error;
    return locate("/").catch(() => ({ buffer: 0, message: undefined }));
  });
  if (visit !== visits) return;
  if (buffer && (failure || location.pathname === "/")) history.replaceState(null, "", `/b/${buffer}`);
  if (buffer !== state.shown) state.channel = undefined;
  state.shown = buffer;
  trail.delete(buffer);
  trail.add(buffer);
  localStorage.setItem(storageKey("last"), `${buffer}`);
  announceView();
  setDrawer(false);
  emit("shown", { message });
  if (failure) noteError(failure);
  if (!byTouch.matches && !find("#panel").contains(document.activeElement)) focusComposer();
}

/** @param {string} path */
function go(path) {
  if (path !== location.pathname) history.pushState(null, "", path);
  route();
}

/** @param {import("./state.js").Update} update */
function receive(update) {
  const optionsChanged = Object.entries(update.account?.options ?? {}).some(([name, value]) => options[name.slice("data-".length)] !== value);
  if (optionsChanged || (update.version && update.version !== app.dataset.version)) return location.reload();
  const before = shownBuffer();
  absorb(update);
  const { account, marks, buffers, version } = update;
  if (version && before) announceView();
  emit("update", version ? { ...update, stale: true, channel: true } : update.viewing === state.shown ? update : { viewing: 0, account, marks, buffers });
  if (before && (!shownBuffer() || (shownBuffer()?.closed && !before.closed))) go("/");
  else if (!before && update.networks) route();
}

/**
 * @param {number} direction
 * @param {boolean} unreadOnly
 */
function step(direction, unreadOnly) {
  const listed = direction > 0 ? listedBuffers() : listedBuffers().reverse();
  const at = listed.findIndex(({ id }) => id === state.shown);
  const next = [...listed.slice(at + 1), ...listed.slice(0, at)].find((buffer) => !unreadOnly || newsIn(buffer).unread);
  if (next) go(`/b/${next.id}`);
}

function escape() {
  if (app.matches(".drawer")) return setDrawer(false);
  if (closePanel()) return;
  clearNotes();
  showNewest();
  focusComposer();
}

addEventListener("keydown", (event) => {
  const { key, altKey, shiftKey, target } = event;
  const command = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  if (command && !shiftKey && key.toLowerCase() === "k") openSwitcher();
  else if (command && shiftKey && key.toLowerCase() === "f") emit("panel", { panel: "search" });
  else if (altKey && (key === "ArrowUp" || key === "ArrowDown")) step(key === "ArrowUp" ? -1 : 1, shiftKey);
  else if (key === "Escape") escape();
  else {
    // Text goes to the composer from wherever the focus has strayed.
    const writes = command ? key === "v" : /^\S$/u.test(key) && !altKey;
    if (writes && target instanceof Element && !target.matches("input, textarea")) focusComposer();
    return;
  }
  event.preventDefault();
});

on("click", "a:is([href^='/b/'], [href^='/n/'], [href^='/m/'])", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href") ?? "/");
});
on("click", "#menu", () => {
  setDrawer(true);
  find("#sidebar button").focus();
});
on("click", "#scrim, #sidebar button", () => setDrawer(false));
when(["go"], ({ path }) => go(path));
addEventListener("popstate", route);
for (const type of ["focus", "blur", "visibilitychange"]) addEventListener(type, announceView);

// iOS lays its keyboard over the page, and tells only this way.
visualViewport?.addEventListener("resize", () => {
  if (visualViewport?.scale !== 1) return;
  app.style.height = `${visualViewport.height}px`;
  scrollTo(0, 0);
});

listen({
  update: receive,
  lost() {
    state.online = false;
    emit("changed");
  },
});
navigator.serviceWorker?.register("/worker.js").catch(() => {}); // The chat works without.
