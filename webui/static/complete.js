// Completion of nicks, channels and commands: by Tab, or by a tap on a suggestion.

import { find, make, on, redraw } from "./dom.js";
import { recentSpeech } from "./log.js";
import { shownBuffer, state, when } from "./state.js";

/** @type {HTMLTextAreaElement} */
const entry = find("#entry");
const strip = find("#suggestions");
const commands = find("#app").dataset.commands?.split(" ") ?? [];

/**
 * The choices through which Tab is stepping, and the text as it left it.
 * @type {{start: number, choices: string[], at: number, text: string} | undefined}
 */
let cycle;

function wordAtCaret() {
  const word = /\S*$/.exec(entry.value.slice(Math.max(0, entry.selectionStart - 80), entry.selectionStart))?.[0] ?? "";
  return { word, start: entry.selectionStart - word.length };
}

function choicesAtCaret() {
  const { word, start } = wordAtCaret();
  const buffer = shownBuffer();
  /**
   * @param {string[]} names
   * @param {string} prefix
   * @param {string} suffix
   */
  const fitting = (names, prefix, suffix) => [...new Set(names)].filter((name) => name.toLowerCase().startsWith(prefix.toLowerCase())).map((name) => name + suffix);
  if (!word || !buffer) return [];
  if (word.startsWith("/")) return start === 0 ? fitting(commands, word, " ") : [];
  const names = [buffer, ...state.buffers.values()].filter(({ network }) => network === buffer.network);
  if (/^[#&]/.test(word)) return fitting(names.map(({ name }) => name), word, " ");
  const others = state.channel?.members.map(({ nick }) => nick) ?? names.filter(({ kind }) => kind === "dm").map(({ name }) => name);
  const present = new Set(others);
  const speakers = recentSpeech().filter((row) => row.isRelayed || present.has(row.nick));
  return fitting([...speakers.map(({ nick }) => nick), ...others], word.replace(/^@/, ""), start === 0 ? ": " : " ");
}

/**
 * @param {number} start
 * @param {string} choice
 */
function insert(start, choice) {
  entry.setRangeText(choice, start, entry.selectionStart, "end");
  entry.dispatchEvent(new Event("input"));
}

export function suggest() {
  const choices = /^(\/|[@#].)/.test(wordAtCaret().word) ? choicesAtCaret().slice(0, 8) : [];
  redraw(strip, choices, () => choices.map((choice) => make("button", { tabindex: -1, value: choice }, choice.replace(/:? $/, ""))));
}

entry.addEventListener("keydown", (event) => {
  if (event.key !== "Tab" || event.ctrlKey || event.altKey) return;
  if (cycle?.text !== entry.value) cycle = event.shiftKey ? undefined : { start: wordAtCaret().start, choices: choicesAtCaret(), at: -1, text: "" };
  if (!cycle?.choices.length) return; // With nothing to complete, Tab moves on.
  event.preventDefault();
  cycle.at = (cycle.at + cycle.choices.length + (event.shiftKey ? -1 : 1)) % cycle.choices.length;
  insert(cycle.start, cycle.choices[cycle.at]);
  cycle.text = entry.value;
});
entry.addEventListener("input", suggest);
on("mousedown", "#suggestions button", (_, event) => event.preventDefault()); // The keyboard stays up.
on("click", "#suggestions button", (button) => insert(wordAtCaret().start, button.getAttribute("value") ?? ""));
when(["shown"], () => (cycle = undefined));
