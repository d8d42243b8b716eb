// Ctrl-K: go to a conversation by a few letters of its name.

import { find, make, on } from "./dom.js";
import { badge, newsIn } from "./sidebar.js";
import { emit, state, titleOf } from "./state.js";

const mostChoices = 12;
/** @type {HTMLDialogElement} */
const dialog = find("#switcher");
/** @type {HTMLInputElement} */
const field = find("input", dialog);
const list = find("#choices");
let chosen = 0;

/**
 * Returns how badly a name fits: 0 at its start, 1 within it, 2 as scattered letters, 3 not at all.
 * @param {string} name
 * @param {string} query
 */
function misfit(name, query) {
  if (name.startsWith(query) || name.replace(/^#+/, "").startsWith(query)) return 0;
  if (name.includes(query)) return 1;
  let at = -1;
  return [...query].every((letter) => (at = name.indexOf(letter, at + 1)) >= 0) ? 2 : 3;
}

function draw() {
  const query = field.value.trim().toLowerCase();
  const ranked = [...state.buffers.values()]
    .filter((buffer) => query || (!buffer.closed && buffer.id !== state.shown))
    .map((buffer) => ({ buffer, misfit: misfit(titleOf(buffer).toLowerCase(), query), ...newsIn(buffer) }))
    .filter((choice) => choice.misfit < 3)
    .sort((a, b) => a.misfit - b.misfit || b.mentions - a.mentions || Math.sign(b.unread) - Math.sign(a.unread) || b.buffer.lastId - a.buffer.lastId);
  list.replaceChildren(
    ...ranked.slice(0, mostChoices).map(({ buffer }) => {
      const network = buffer.kind === "server" ? "server" : (state.networks.get(buffer.network)?.name ?? "");
      return make("div", { role: "option", id: `choice-${buffer.id}`, "data-buffer": buffer.id }, make("span", { class: "name" }, titleOf(buffer)), badge(buffer) || "", make("small", {}, network));
    }),
  );
  list.hidden = ranked.length === 0;
  find(".empty", dialog).hidden = ranked.length > 0;
  choose(0);
}

/** @param {number} at */
function choose(at) {
  const choices = [...list.children];
  chosen = (at + choices.length) % choices.length;
  choices.forEach((choice, index) => (choice.ariaSelected = `${index === chosen}`));
  field.setAttribute("aria-activedescendant", choices[chosen]?.id ?? "");
}

/** @param {Element | undefined} choice */
function go(choice) {
  if (!choice) return;
  dialog.close();
  emit("go", { path: `/b/${choice.getAttribute("data-buffer")}` });
}

export function openSwitcher() {
  field.value = "";
  draw();
  dialog.showModal();
}

field.addEventListener("input", draw);
field.addEventListener("keydown", (event) => {
  if (event.key === "Enter") go(list.children[chosen]);
  else if (event.key === "ArrowDown") choose(chosen + 1);
  else if (event.key === "ArrowUp") choose(chosen - 1);
  else return;
  event.preventDefault();
});
on("click", "#choices [role=option]", go);
on("click", "#switcher", (_, event) => event.target === dialog && dialog.close());
on("click", "#go", openSwitcher);
