// Typing notices, in and out.

import { find, options } from "./dom.js";
import { tell } from "./socket.js";
import { shownNetwork, state, when } from "./state.js";

// The intervals are those of the IRCv3 typing specification.
const repeatAfter = 3000;
const believeFor = 6000;

/** @type {Map<string, number>} Who is typing, with the timer that ends it. */
const typists = new Map();
let announced = 0;

/**
 * Tells the buffer whether the user is writing to it.
 * @param {string} [draft] left out when it has been sent, which says enough
 */
export function announceTyping(draft) {
  const active = Boolean(draft) && !draft?.startsWith("/");
  const due = active ? Date.now() - announced > repeatAfter : announced > 0 && draft !== undefined;
  if (due && options.typing === "on" && shownNetwork()?.types) tell("typing", { buffer: state.shown, active });
  if (due || !active) announced = active ? Date.now() : 0;
}

/**
 * @param {string} nick
 * @param {boolean} active
 */
function hear(nick, active) {
  clearTimeout(typists.get(nick));
  if (active) typists.set(nick, setTimeout(hear, believeFor, nick, false));
  else if (!typists.delete(nick)) return;
  const names = typists.size > 3 ? "Several people" : new Intl.ListFormat("en").format(typists.keys());
  find("#typing").textContent = typists.size > 0 ? `${names} ${typists.size > 1 ? "are" : "is"} typing…` : "";
}

when(["update"], ({ typing = {} }) => {
  for (const [nick, active] of Object.entries(typing)) hear(nick, active && nick !== shownNetwork()?.nick);
});

when(["shown"], () => {
  announced = 0;
  for (const nick of typists.keys()) hear(nick, false);
});
