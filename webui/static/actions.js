// What the user can do with one message, by mouse, thumb or keys.

import { find, findAll, on, timeFormat } from "./dom.js";
import { note, noteError } from "./notes.js";
import { call } from "./socket.js";
import { emit, shownBuffer, shownNetwork } from "./state.js";

const toolbar = find("#actions");
const emoji = find(".emoji", toolbar);
const exactTime = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

/** @type {Record<string, (row: HTMLElement) => unknown>} */
const actions = {
  react: () => (emoji.hidden = !emoji.hidden),
  reply: (row) => emit("reply", row),
  bookmark: (row) => call("bookmark", { message: row.dataset.id, saved: !row.matches(".saved") }).catch(noteError),
  card: (row) => emit("panel", { panel: "nick", nick: row.dataset.nick }),
  async link(row) {
    const link = `${location.origin}/m/${row.dataset.id}`;
    const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
    note(copied ? `Copied ${link}` : link);
  },
};

/** @param {HTMLElement} row */
function offer(row) {
  if (toolbar.parentElement === row || row.dataset.omitted) return;
  const isChat = !row.matches(".event") && shownBuffer()?.kind !== "server";
  const reacts = isChat && "answerable" in row.dataset && shownNetwork()?.reacts && !shownBuffer()?.encrypted;
  find("[data-act=react]", toolbar).hidden = !reacts;
  find("[data-act=reply]", toolbar).hidden = !isChat;
  find("[data-act=card]", toolbar).hidden = !row.dataset.nick;
  find("[data-act=bookmark]", toolbar).ariaPressed = `${row.matches(".saved")}`;
  find(".when", row).title = exactTime.format(Number(row.dataset.time));
  emoji.hidden = true;
  toolbar.hidden = false;
  row.append(toolbar);
}

// By moves, and not by entering, so that rows which scroll under a resting mouse stay quiet.
on("pointermove", "#rows .row", (row, event) => event.pointerType === "mouse" && offer(row));
on("focusin", "#rows .row", offer);

// Tab stops only in the row that has the focus. Otherwise it would scroll to the last link, however old.
for (const [type, tabIndex] of /** @type {const} */ ([["focusin", 0], ["focusout", -1]])) {
  on(type, "#rows .row", (row) => findAll(".quote, .words a, .chips button", row).forEach((stop) => (stop.tabIndex = tabIndex)));
}
on("click", "[data-act]", (button) => actions[button.dataset.act ?? ""](/** @type {HTMLElement} */ (button.closest(".row"))));

on("click", "[data-react]", (button) => {
  emoji.hidden = true;
  call("react", { message: button.closest(".row")?.getAttribute("data-id") ?? "", text: button.dataset.react }).catch(noteError);
});

on("click", "#rows .nick, #rows .tag[data-nick]", (name) => emit("panel", { panel: "nick", nick: name.dataset.nick ?? name.textContent }));

on("keydown", "#log", (log, event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  const stops = findAll(".row:not([hidden]), .fold", log);
  const at = stops.findIndex((stop) => stop.contains(document.activeElement));
  const bottom = log.getBoundingClientRect().bottom;
  (at < 0 ? stops.findLast((stop) => stop.getBoundingClientRect().top < bottom) : stops[at + step])?.focus();
});
