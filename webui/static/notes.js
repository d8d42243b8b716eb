// Lines for the user alone, above the composer: answers, errors, and what is on its way out.

import { find, make, messageOf } from "./dom.js";
import { state, when } from "./state.js";

const list = find("#notes");
/** @type {Map<number, HTMLElement[]>} */
const byBuffer = new Map();

const draw = () => list.replaceChildren(...(byBuffer.get(state.shown) ?? []));

/**
 * Adds an element to a buffer's notes, and returns the function that removes it.
 * @param {number} buffer
 * @param {HTMLElement} element
 */
export function post(buffer, element) {
  byBuffer.set(buffer, [...(byBuffer.get(buffer) ?? []), element]);
  draw();
  return () => {
    byBuffer.set(buffer, byBuffer.get(buffer)?.filter((other) => other !== element) ?? []);
    element.remove();
  };
}

/**
 * Shows a note until the user dismisses it or enters something else. One that holds more than text stays.
 * @param {string} text
 * @param {{look?: string, buffer?: number, more?: HTMLElement[]}} [how]
 */
export function note(text, { look = "", buffer = state.shown, more = [] } = {}) {
  const close = make("button", { class: "tool", "aria-label": "Dismiss" }, "×");
  const remove = post(buffer, make("div", { class: `note ${look} ${more.length > 0 ? "" : "passing"}` }, make("p", {}, text), ...more, close));
  close.addEventListener("click", remove);
  return remove;
}

/** @param {unknown} error */
export const noteError = (error) => note(messageOf(error), { look: "bad" });

export function clearNotes() {
  byBuffer.set(state.shown, byBuffer.get(state.shown)?.filter((element) => !element.matches(".passing")) ?? []);
  draw();
}

when(["shown"], draw);
