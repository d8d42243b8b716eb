// The field in which the user writes: drafts, input history, replies, and sending.

import { suggest } from "./complete.js";
import { find, make, messageOf, on } from "./dom.js";
import { scrollLog, showNewest } from "./log.js";
import { clearNotes, note, post } from "./notes.js";
import { call, Interrupted } from "./socket.js";
import { emit, shownBuffer, shownNetwork, state, storageKey, titleOf, when } from "./state.js";
import { announceTyping } from "./typing.js";

const longPaste = { lines: 3, characters: 1200 };

/** @type {HTMLTextAreaElement} */
const entry = find("#entry");
/** @type {HTMLDialogElement} */
const pasteCheck = find("#paste");
const replying = find("#replying");
/** @type {Map<number, string>} */
const drafts = new Map();
/** @type {string[]} */
const entered = [];
/** How far back in those the user has gone. */
let recalled = 0;
/** @type {HTMLElement | undefined} */
let replyTo;
/** @type {Map<number, Promise<unknown>>} The last input of each buffer, which the next waits for. */
const queues = new Map();

export const focusComposer = () => entry.focus();

/** @param {number} buffer */
const draftOf = (buffer) => drafts.get(buffer) ?? localStorage.getItem(storageKey(`draft/${buffer}`)) ?? "";

/**
 * @param {number} buffer
 * @param {string} text
 */
function saveDraft(buffer, text) {
  const key = storageKey(`draft/${buffer}`);
  const mayBeSecret = /^\s*\//.test(text) || /serv$/i.test(state.buffers.get(buffer)?.name ?? "");
  drafts.set(buffer, text);
  if (text && !mayBeSecret) localStorage.setItem(key, text);
  else localStorage.removeItem(key);
}

/** @param {string} text */
function show(text) {
  entry.value = text;
  suggest();
}

/**
 * @param {number} buffer
 * @param {string} text
 */
function setDraft(buffer, text) {
  saveDraft(buffer, text);
  if (buffer === state.shown) show(text);
}

/** @param {HTMLElement} [row] */
function setReply(row) {
  replyTo = row;
  replying.hidden = !row;
  find("span", replying).textContent = row ? `Replying to ${row.dataset.nick}: ${find(".words", row).textContent}` : "";
}

/**
 * Carries out a message or a command in a buffer.
 * @param {number} buffer
 * @param {string} text
 * @param {string} [parent]
 */
export async function enter(buffer, text, parent) {
  const effect = await call("input", { buffer, text, replyTo: parent });
  if (effect.open) state.buffers.set(effect.open.id, { ...effect.open, ...state.buffers.get(effect.open.id), closed: false });
  if (effect.open && buffer === state.shown) emit("go", { path: `/b/${effect.open.id}` });
  if (effect.panel) emit("panel", effect.panel);
  if (effect.notes) note(effect.notes.join("\n"), { buffer });
}

/**
 * Puts refused text back in the field, or beside the error if the user has begun another.
 * @param {number} buffer
 * @param {string} text
 * @param {HTMLElement | undefined} parent
 * @param {unknown} error
 */
function keep(buffer, text, parent, error) {
  const verdict = error instanceof Interrupted ? "This may have been sent, or a part of it. " : text.startsWith("/") ? "" : "Not sent. ";
  const problem = verdict + messageOf(error);
  if (!draftOf(buffer)) {
    setDraft(buffer, text);
    if (buffer === state.shown) setReply(parent);
    note(problem, { look: "bad", buffer });
    return;
  }
  const edit = make("button", {}, "Edit");
  const remove = note(problem, { look: "bad", buffer, more: [make("q", {}, text), edit] });
  edit.addEventListener("click", () => {
    setDraft(buffer, [text, draftOf(buffer)].filter(Boolean).join("\n"));
    remove();
    entry.focus();
  });
}

/** @param {string} text */
function remember(text) {
  if (text && entered.at(-1) !== text) entered.push(text);
}

/** A recalled line is about to take the draft's place, so the draft goes into the history. */
function endRecall() {
  if (recalled > 0) remember(draftOf(state.shown));
  recalled = 0;
}

function send() {
  const [buffer, text, parent] = [state.shown, entry.value.trimEnd(), replyTo];
  endRecall();
  remember(text);
  setDraft(buffer, "");
  setReply();
  clearNotes();
  announceTyping();
  if (!text.startsWith("/")) showNewest();
  const done = post(buffer, make("div", { class: "note sending" }, make("p", {}, "Sending…"), make("q", {}, text.startsWith("/") ? text.split(" ")[0] : text)));
  const turn = queues.get(buffer) ?? Promise.resolve();
  queues.set(buffer, turn.then(() => enter(buffer, text, parent?.dataset.id)).catch((error) => keep(buffer, text, parent, error)).finally(done));
}

function submit() {
  const lines = entry.value.split("\n").filter((line) => line.trim()).length;
  if (lines === 0) return;
  if (lines <= longPaste.lines && entry.value.length <= longPaste.characters) return send();
  find("h2", pasteCheck).textContent = lines > longPaste.lines ? `Send ${lines} lines?` : `Send ${entry.value.length} characters?`;
  find("pre", pasteCheck).textContent = entry.value;
  pasteCheck.returnValue = "";
  pasteCheck.showModal();
}

/** @param {1 | -1} step */
function recall(step) {
  const beyond = step > 0 ? entry.value.slice(0, entry.selectionStart) : entry.value.slice(entry.selectionEnd);
  const hasLines = entry.scrollHeight > 2 * parseFloat(getComputedStyle(entry).lineHeight);
  const movesCaret = recalled > 0 ? beyond.includes("\n") : beyond && hasLines;
  if (movesCaret || recalled + step < 0 || recalled + step > entered.length) return false;
  recalled += step;
  show(recalled > 0 ? entered[entered.length - recalled] : draftOf(state.shown));
}

/** @type {Record<string, () => unknown>} A key that returns false is left to the browser. */
const keys = {
  Enter: submit,
  ArrowUp: () => recall(1),
  ArrowDown: () => recall(-1),
  PageUp: () => scrollLog(-0.85),
  PageDown: () => scrollLog(0.85),
  Escape: () => replyTo !== undefined && setReply(),
};

entry.addEventListener("keydown", (event) => {
  const composing = event.isComposing || event.keyCode === 229; // Safari ends a composition before the key that ends it.
  const plain = !composing && !event.shiftKey && !event.altKey && !event.ctrlKey && !event.metaKey;
  if (plain && keys[event.key] && keys[event.key]() !== false) event.preventDefault();
});
entry.addEventListener("input", () => {
  endRecall();
  saveDraft(state.shown, entry.value);
  announceTyping(entry.value);
});
on("submit", "#composer", (_, event) => {
  event.preventDefault();
  submit();
});
on("mousedown", "#composer button", (_, event) => event.preventDefault()); // The keyboard stays up.
on("click", "#replying button", () => setReply());
pasteCheck.addEventListener("close", () => pasteCheck.returnValue === "send" && send());

when(["reply"], (row) => {
  if (shownNetwork()?.replies && "answerable" in row.dataset && !shownBuffer()?.encrypted) setReply(row);
  else setDraft(state.shown, `${row.dataset.nick}: ${entry.value}`);
  entry.focus();
});

when(["shown"], () => {
  recalled = 0;
  pasteCheck.close();
  setReply();
  show(draftOf(state.shown));
});

when(["update", "shown"], () => {
  const [buffer, network] = [shownBuffer(), shownNetwork()];
  const hint = !buffer || buffer.kind === "server" ? "A command, such as /join #channel" : `Message ${titleOf(buffer)}`;
  const me = `${network?.nick ?? ""}${network?.away ? " (away)" : ""}`;
  if (entry.placeholder !== hint) entry.placeholder = hint;
  if (find("#me").textContent !== me) find("#me").textContent = me;
});
