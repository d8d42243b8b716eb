// The tab's connection to the server, which comes back by itself.

/** @typedef {Record<string, string | number | boolean | undefined>} Args */

const patience = 10_000;

/** The failure of a call that may have taken effect all the same, or in part. */
export class Interrupted extends Error {}

/** @type {WebSocket | undefined} */
let socket;
/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const calls = new Map();
let lastID = 0;
let failures = 0;
let retry = 0;
/** @type {{update: (update: import("./state.js").Update) => void, lost: () => void}} */
let listener;

/**
 * Runs an op on the server. It fails with a sentence for the user.
 * @param {string} op
 * @param {Args} [args]
 * @returns {Promise<any>}
 */
export function call(op, args = {}) {
  return new Promise((resolve, reject) => {
    if (socket?.readyState !== WebSocket.OPEN) throw new Error("There is no connection to lurker.");
    const message = JSON.stringify({ id: ++lastID, op, args }, (key, value) => (key === "id" || typeof value === "object" ? value : value?.toString()));
    if (message.length > 40_000) throw new Error("That is too long to send.");
    calls.set(lastID, { resolve, reject });
    socket.send(message);
  });
}

/**
 * Runs an op whose failure the user need not hear of.
 * @param {string} op
 * @param {Args} [args]
 */
export const tell = (op, args) => call(op, args).catch(() => {});

/** @param {typeof listener} to */
export function listen(to) {
  listener = to;
  open();
  setInterval(check, 30_000);
  addEventListener("online", check);
  document.addEventListener("visibilitychange", check);
}

function open() {
  clearTimeout(retry);
  const opened = (socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`));
  opened.addEventListener("close", () => drop(opened));
  opened.addEventListener("message", (event) => {
    if (opened !== socket) return;
    failures = 0;
    const message = JSON.parse(event.data);
    const waiting = calls.get(message.id);
    calls.delete(message.id);
    if (!waiting) listener.update(message);
    else if (message.error) waiting.reject(new (message.error.details?.linesSent ? Interrupted : Error)(message.error.message));
    else waiting.resolve(message.result);
  });
  setTimeout(() => opened.readyState === WebSocket.CONNECTING && drop(opened), patience);
}

/** @param {WebSocket} dropped */
async function drop(dropped) {
  if (dropped !== socket) return;
  dropped.close();
  socket = undefined;
  for (const { reject } of calls.values()) reject(new Interrupted("The connection to lurker broke before it answered."));
  calls.clear();
  listener.lost();
  retry = setTimeout(open, Math.min(200 * 2 ** failures++, 5000));
  const probe = await fetch("/socket").catch(() => null);
  if (probe?.status === 401) location.reload();
}

// After a sleep, a socket can look open and be dead.
function check() {
  const checked = socket;
  if (!checked) return open();
  const timer = setTimeout(() => drop(checked), patience);
  tell("ping").then(() => clearTimeout(timer));
}
