// What a row shows that depends on the reader or on its neighbours: times, days, the unread line, folds, reactions.

import { find, make, options, parse, redraw, timeFormat } from "./dom.js";

// A fold takes one line however much it hides, so this bounds the rows that fill a screen.
const largestFold = 100;
const clock = timeFormat({ hour: "numeric", minute: "2-digit" });
const calendar = timeFormat({ dateStyle: "full" });
const verbs = { join: "joined", part: "left", quit: "quit", nick: "changed nick", chghost: "changed host" };

/** A row of the log, with what is drawn round it. */
export class Row {
  /** @param {HTMLElement} element */
  constructor(element) {
    const { id, time, nick = "", parent = 0, reaction = "", omitted = "{}" } = element.dataset;
    const date = new Date(Number(time));
    this.element = element;
    this.id = Number(id);
    this.date = date;
    this.day = date.toDateString();
    this.nick = nick;
    this.parent = Number(parent);
    this.reaction = reaction;
    /** @type {Record<string, number>} The joins and parts that it stands in for, by type. */
    this.omitted = JSON.parse(omitted);
    this.isPresence = element.classList.contains("presence");
    this.isNews = element.classList.contains("news");
    this.isRelayed = element.classList.contains("relayed");
    this.unfolded = false;
    /** @type {HTMLElement | undefined} */
    this.lead = undefined;
    /** @type {HTMLElement | undefined} */
    this.chips = undefined;
    find(".when", element).append(clock.format(date));
    for (const link of element.querySelectorAll("a")) link.tabIndex = -1;
  }

  remove() {
    this.element.remove();
    this.lead?.remove();
  }
}

export const parseRows = (html = "") => parse(html).map((element) => new Row(element));

/**
 * Draws all that stands between and under the rows. It touches only what has changed.
 * @param {Row[]} rows
 * @param {Row | undefined} firstUnread
 */
export function arrange(rows, firstUnread) {
  const reactions = Map.groupBy(rows, (row) => row.parent);
  const ids = new Set(rows.map((row) => row.id));
  /** @type {Row[]} */
  let fold = [];
  let foldEnd = 0;
  rows.forEach((row, at) => {
    const startsFold = at >= foldEnd;
    if (startsFold) fold = foldAt(rows, at);
    if (startsFold) foldEnd = at + fold.length;
    const unfolded = fold.some((each) => each.unfolded);
    const hidden = (fold.length > 0 && !unfolded) || ids.has(row.parent);
    if (row.element.hidden !== hidden) row.element.hidden = hidden;
    drawLead(row, row.day !== rows[at - 1]?.day, row === firstUnread, startsFold ? fold : [], unfolded);
    drawChips(row, reactions.get(row.id) ?? []);
  });
}

/**
 * @param {Row[]} rows
 * @param {number} start
 */
function foldAt(rows, start) {
  let end = start;
  while (rows[end]?.isPresence && rows[end].day === rows[start].day && end - start < largestFold) end++;
  return end - start > 1 && options.presence === "fold" ? rows.slice(start, end) : [];
}

/** @param {Row[]} fold */
function summarize(fold) {
  const parts = Object.entries(verbs).map(([type, verb]) => {
    const nicks = [...new Set(fold.filter((row) => row.element.classList.contains(type)).map((row) => row.nick))];
    const count = fold.reduce((sum, row) => sum + (row.omitted[type] ?? 0), nicks.length);
    return count > 0 && `${count > Math.min(3, nicks.length) ? count : nicks.join(", ")} ${verb}`;
  });
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {Row} row
 * @param {boolean} startsDay
 * @param {boolean} startsUnread
 * @param {Row[]} fold
 * @param {boolean} unfolded
 */
function drawLead(row, startsDay, startsUnread, fold, unfolded) {
  if (!row.lead && !startsDay && !startsUnread && fold.length === 0) return;
  if (!row.lead) row.element.before((row.lead = make("div", { class: "lead" })));
  row.lead.dataset.fold = fold.map(({ id }) => id).join();
  redraw(row.lead, [startsDay, startsUnread, fold.length, unfolded], () => [
    startsDay && make("p", { class: "day" }, calendar.format(row.date)),
    startsUnread && make("p", { class: "unread-line" }, "New"),
    fold.length > 0 && make("button", { class: "fold", tabindex: -1, "aria-expanded": `${unfolded}` }, summarize(fold)),
  ]);
}

/**
 * @param {Row} row
 * @param {Row[]} reactions
 */
function drawChips(row, reactions) {
  if (!row.chips && reactions.length === 0) return;
  if (!row.chips) row.element.append((row.chips = make("div", { class: "chips" })));
  redraw(row.chips, reactions.map(({ id }) => id), () =>
    [...Map.groupBy(reactions, (each) => each.reaction)].map(([reaction, same]) => {
      const nicks = [...new Set(same.map((each) => each.nick))];
      return make("button", { tabindex: -1, title: nicks.join(", "), "data-react": reaction }, `${reaction} ${nicks.length}`);
    }),
  );
}
