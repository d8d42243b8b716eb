// The messages on show: a window on the buffer's history that slides as the user scrolls, and never jumps.

import { find, messageOf, on, paced } from "./dom.js";
import { arrange, parseRows } from "./rows.js";
import { call, tell } from "./socket.js";
import { emit, isAttentive, shownBuffer, state, when } from "./state.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {{rows: string, revised: string, deleted: number[], stale: boolean}} Changes */

const mostRows = 400;
// Past this many characters of HTML, a tab that has fallen behind reads history instead.
const mostHeld = 200_000;
const log = find("#log");
const list = find("#rows");
const start = find("#start");
const toUnread = find("#to-unread");
const toNewest = find("#to-newest");

/** @type {Row[]} */
let rows = [];
let hasOlder = false;
let hasNewer = false;
/** Whether the view follows the newest row. */
let pinned = true;
/** Where the view was last put, to tell the user's scrolling from ours. */
let restingAt = 0;
/** The unread line stands after this id. */
let readUpTo = Infinity;
/** @type {{row: Row | undefined, offset: number, width: number}} What the user was reading, for when the text wraps anew. */
let place = { row: undefined, offset: 0, width: 0 };
/** @type {number | undefined} The message that the user has asked for. */
let target;
/** @type {Promise<any> | undefined} The page that is on its way. */
let loading;
/** @type {Changes | undefined} What the server has told of since the rows were last drawn. */
let held;

export const recentSpeech = () => rows.filter((row) => row.isNews).reverse();

/** @param {Row} row */
const offsetOf = (row) => row.element.offsetTop - log.scrollTop;
const isAtEnd = () => !hasNewer && log.scrollHeight - log.scrollTop - log.clientHeight < 8;

/** Returns the row nearest to the middle of the view, of those that no fold can hide if there are any. */
function anchor() {
  const visible = rows.filter((row) => !row.element.hidden);
  const steady = visible.some((row) => !row.isPresence) ? visible.filter((row) => !row.isPresence) : visible;
  return steady.find((row) => offsetOf(row) >= log.clientHeight / 2) ?? steady.at(-1);
}

/**
 * Makes a change while the view stays on the same text, or at the end.
 * @param {() => void} change
 */
function steadily(change) {
  follow();
  const kept = pinned ? undefined : anchor();
  const offset = kept ? offsetOf(kept) : 0;
  const fromEnd = log.scrollHeight - log.scrollTop;
  change();
  draw();
  const same = rows.find((row) => row.id === kept?.id && !row.element.hidden);
  rest(pinned ? log.scrollHeight : same ? same.element.offsetTop - offset : log.scrollHeight - fromEnd);
  pinned ||= isAtEnd();
}

/** @param {number} top */
function rest(top) {
  if (Math.abs(top - log.scrollTop) >= 1) log.scrollTop = top; // Setting it ends a flick on a phone.
  restingAt = log.scrollTop;
}

function follow() {
  if (place.width !== log.clientWidth) {
    place.width = log.clientWidth;
    if (pinned) rest(log.scrollHeight);
    else if (place.row?.element.isConnected) rest(place.row.element.offsetTop - place.offset);
  }
  if (log.scrollTop !== restingAt) pinned = isAtEnd();
  restingAt = log.scrollTop;
}

function draw() {
  const markerIsLoaded = !hasOlder || rows[0]?.id <= readUpTo;
  arrange(rows, markerIsLoaded ? rows.find((row) => row.id > readUpTo && row.isNews) : undefined);
  const text = hasOlder ? "Loading…" : rows.length > 0 ? "History starts here." : "Nothing has been said here yet.";
  if (start.textContent !== text) start.textContent = text;
}

/** Drops the rows that are furthest from the view, once there are too many. */
function trim() {
  if (rows.length <= mostRows) return;
  const reach = 3 * log.clientHeight;
  const first = rows.findLastIndex((row) => !row.element.hidden && offsetOf(row) < -reach);
  const last = rows.findIndex((row) => !row.element.hidden && offsetOf(row) > reach + log.clientHeight);
  steadily(() => {
    const excess = rows.length - mostRows * 0.75;
    const newer = last < 0 ? [] : rows.splice(Math.max(last, rows.length - excess));
    // A row that stands in for others has the id of the first, so the next page would bring the rest again.
    if (rows.at(-1)?.element.dataset.omitted) newer.push(...rows.splice(-1));
    const older = rows.splice(0, Math.min(first, excess - newer.length));
    for (const row of [...older, ...newer]) row.remove();
    hasOlder ||= older.length > 0;
    hasNewer ||= newer.length > 0;
  });
}

/** @param {Row[]} fresh */
function append(fresh) {
  const last = rows.at(-1)?.id ?? 0;
  const added = fresh.filter((row) => row.id > last);
  rows.push(...added);
  list.append(...added.map((row) => row.element));
}

/**
 * Fetches a page and has it placed. A later load takes over from an earlier one.
 * @param {import("./socket.js").Args} cursor
 * @param {(fresh: Row[], page: {hasOlder: boolean, hasNewer: boolean}) => void} put
 */
async function load(cursor, put) {
  const mine = (loading = call("page", { buffer: state.shown, ...cursor }).catch(messageOf));
  const page = await mine;
  if (loading !== mine) return;
  loading = undefined;
  if (typeof page === "string") {
    start.textContent = page;
    if (held) catchUpSoon();
    return;
  }
  log.ariaLive = "off"; // History is no news to a screen reader.
  put(parseRows(page.rows), page);
  catchUp();
}

/**
 * @param {Row[]} fresh
 * @param {{hasOlder: boolean, hasNewer: boolean}} page
 */
function replace(fresh, page) {
  const unfolded = new Set(rows.filter((row) => row.unfolded).map((row) => row.id));
  const marked = target && fresh.find(({ id }) => id === target);
  for (const row of fresh) row.unfolded = unfolded.has(row.id) || row === marked;
  if (marked) marked.element.classList.add("target");
  ({ hasOlder, hasNewer } = page);
  rows = fresh;
  list.replaceChildren(...fresh.map((row) => row.element));
}

/**
 * Shows the rows round a message, or else the newest.
 * @param {number} [message]
 */
function open(message) {
  load({ around: message }, (fresh, page) => {
    replace(fresh, page);
    const row = message ? (rows.find(({ id }) => id >= message) ?? rows.at(-1)) : undefined;
    draw();
    const parent = rows.find(({ id }) => id === row?.parent);
    const shown = parent?.element ?? row?.lead ?? row?.element;
    rest(shown ? shown.offsetTop - log.clientHeight / 3 : log.scrollHeight);
    pinned = isAtEnd();
  });
}

export function showNewest() {
  const isJumping = target && rows.length === 0;
  pinned = true;
  target = undefined;
  if (hasNewer || isJumping) return open();
  rest(log.scrollHeight);
  settle();
}

/** @param {number} screens */
export const scrollLog = (screens) => log.scrollBy(0, screens * log.clientHeight);

function reload() {
  if (rows.length === 0) return open(target);
  load({ around: pinned ? undefined : anchor()?.id }, (fresh, page) =>
    steadily(() => {
      replace(fresh, page);
      pinned &&= !hasNewer;
    }),
  );
}

function loadWhatIsNear() {
  const near = 1.5 * log.clientHeight;
  if (loading || !state.online || rows.length === 0) return;
  if (hasOlder && log.scrollTop < near && (!pinned || log.scrollTop === 0)) {
    load({ before: rows[0].id }, (fresh, page) =>
      steadily(() => {
        ({ hasOlder } = page);
        rows.unshift(...fresh);
        list.prepend(...fresh.map((row) => row.element));
      }),
    );
  } else if (hasNewer && log.scrollHeight - log.scrollTop - log.clientHeight < near) {
    load({ after: rows.at(-1)?.id }, (fresh, page) =>
      steadily(() => {
        ({ hasNewer } = page);
        append(fresh);
      }),
    );
  }
}

/** @type {Map<number, number>} The newest id that the user has seen in each buffer, until the server is told. */
const seen = new Map();
const reportSeen = paced(400, () => {
  for (const [buffer, message] of seen) tell("read", { buffer, message });
  seen.clear();
});

function markRead() {
  const buffer = shownBuffer();
  // The buffer can end in rows that are never shown. They count only once nothing is left to draw.
  const newest = Math.max(rows.at(-1)?.id ?? 0, loading || held ? 0 : (buffer?.lastId ?? 0));
  if (!buffer || !state.reading || rows.length === 0 || newest <= buffer.readId) return;
  seen.set(buffer.id, newest);
  reportSeen();
}

/** Does all that follows from where the view is. */
function settle() {
  follow();
  if (!loading) trim();
  place.row = pinned ? undefined : anchor();
  place.offset = place.row ? offsetOf(place.row) : 0;
  const line = list.querySelector(".unread-line");
  const lineIsAbove = line ? line.getBoundingClientRect().top < log.getBoundingClientRect().top : hasOlder && readUpTo < rows[0]?.id;
  if (!lineIsAbove && !loading && !held) toUnread.hidden = true;
  toNewest.hidden = pinned;
  if (state.reading !== (pinned && isAttentive())) {
    state.reading = !state.reading;
    emit("changed");
  }
  markRead();
  loadWhatIsNear();
}

/** @param {import("./state.js").Update} update */
function hold(update) {
  held ??= { rows: "", revised: "", deleted: [], stale: false };
  held.stale ||= update.stale || held.rows.length + held.revised.length > mostHeld;
  if (held.stale) return;
  held.rows += update.rows ?? "";
  held.revised += update.revised ?? "";
  held.deleted.push(...(update.deleted ?? []));
}

function catchUp() {
  const changes = held;
  if (changes && !loading) {
    held = undefined;
    apply(changes);
  }
  settle();
}

// However fast lines come and however slow the device is, drawing them leaves time for the keys.
const catchUpSoon = paced(30, catchUp);

/** @param {Changes} update */
function apply(update) {
  const revisions = parseRows(update.revised);
  const changed = [...revisions.map(({ id }) => id), ...update.deleted];
  if (update.stale || changed.some((id) => list.querySelector(`.quote[href="/m/${id}"]`))) return reload();
  log.ariaLive = "polite";
  steadily(() => {
    if (!hasNewer) append(parseRows(update.rows));
    for (const revised of revisions) {
      const at = rows.findIndex(({ id }) => id === revised.id);
      if (at < 0) continue;
      const hadFocus = rows[at].element.contains(document.activeElement);
      rows[at].element.after(revised.element);
      rows.splice(at, 1, revised)[0].remove();
      if (hadFocus) revised.element.focus({ preventScroll: true });
    }
    for (const row of rows) if (update.deleted.includes(row.id)) row.remove();
    rows = rows.filter((row) => row.element.isConnected);
  });
}

function placeUnreadLine() {
  const buffer = shownBuffer();
  readUpTo = buffer?.unread ? buffer.readId : Infinity;
  toUnread.hidden = !buffer?.unread;
  toUnread.textContent = `↑ ${buffer?.unread} new`;
}

when(["shown"], ({ message }) => {
  rows = [];
  list.replaceChildren();
  start.textContent = "";
  held = undefined;
  hasOlder = hasNewer = false;
  pinned = !message;
  target = message;
  placeUnreadLine();
  if (state.shown) open(message);
});

when(["update"], (update) => {
  if (!shownBuffer()) return;
  const wasAway = !isAttentive() || (update.version && shownBuffer()?.unread);
  const movesLine = wasAway && update.buffers?.some(({ id }) => id === state.shown);
  if (movesLine) placeUnreadLine();
  if (movesLine || update.stale || update.rows || update.revised || update.deleted) hold(update);
  catchUpSoon();
});

on("click", ".fold", (button) => {
  const lead = button.parentElement;
  const ids = lead?.dataset.fold?.split(",").map(Number);
  const focused = button === document.activeElement;
  for (const row of rows) if (ids?.includes(row.id)) row.unfolded = button.ariaExpanded === "false";
  draw();
  if (focused) find(".fold", lead ?? list).focus({ preventScroll: true });
  pinned &&= isAtEnd();
  settle();
});
toUnread.addEventListener("click", () => open(readUpTo + 1));
toNewest.addEventListener("click", showNewest);
log.addEventListener("scroll", settle);
for (const type of ["focus", "blur", "visibilitychange"]) addEventListener(type, settle);

const resizes = new ResizeObserver(() => (pinned ? rest(log.scrollHeight) : follow()));
resizes.observe(log);
resizes.observe(list);
