// The side panel. The server renders its content, whose attributes say what to load and to do.

import { enter } from "./composer.js";
import { find, findAll, make, messageOf, on, paced, parse } from "./dom.js";
import { noteError } from "./notes.js";
import { call } from "./socket.js";
import { emit, state, when } from "./state.js";

/** @typedef {import("./socket.js").Args} Args */

// These show all buffers' messages, and stay open while the user visits them.
const lasting = ["search", "mentions", "bookmarks"];
const panel = find("#panel");
const roomy = matchMedia("(width >= 1000px)");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Args | undefined} */
let shown;
/** @type {Args | undefined} Differs from that while its content is on its way. */
let drawn;
/** @type {Element | null} */
let opener = null;
/** @type {WeakMap<Element, Args>} What each element last asked for; an older answer is dropped. */
const asked = new WeakMap();
/** @type {WeakMap<Element, string>} The HTML that each block of the panel came as. */
const sources = new WeakMap();

/**
 * @param {HTMLElement} element
 * @param {Args} args
 * @returns {Promise<HTMLElement[] | undefined>}
 */
async function fetchFor(element, args) {
  asked.set(element, args);
  element.ariaBusy = "true";
  const content = await call("fragment", { buffer: state.shown, zone, ...args }).then(parse, (error) => [problem(error)]);
  if (asked.get(element) !== args) return undefined;
  element.ariaBusy = null;
  return content;
}

/** @param {unknown} error */
const problem = (error) => make("p", { class: "callout bad", role: "alert" }, messageOf(error));

/**
 * @param {HTMLElement} element
 * @param {Args} args
 */
async function fill(element, args) {
  const content = await fetchFor(element, args);
  if (content) element.replaceChildren(...content);
  watch();
}

// Parts load when they come into view, so a closed list costs the network nothing.
const visible = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting || !(target instanceof HTMLElement)) continue;
    visible.unobserve(target);
    if (target.dataset.more) target.click();
    else if (!asked.has(target)) fill(target, JSON.parse(target.dataset.load ?? ""));
  }
});

function watch() {
  visible.disconnect();
  for (const element of findAll("[data-load], .more", panel)) if (!asked.has(element)) visible.observe(element);
}

/** @param {Args} args */
async function open(args) {
  if (!shown) opener = document.activeElement;
  shown = args;
  const content = await fetchFor(panel, args);
  if (!content || shown !== args) return;
  if (content.length === 1) {
    close();
    noteError(content[0].textContent);
    return;
  }
  drawn = args;
  blocksOf(content[1]);
  panel.replaceChildren(...content);
  panel.hidden = false;
  (panel.querySelector("[autofocus]") ? find("[autofocus]", panel) : find("h2", panel)).focus();
  watch();
}

/** Closes the panel, and reports whether it was open. */
export function close() {
  const wasOpen = shown !== undefined;
  if (panel.contains(document.activeElement) && opener instanceof HTMLElement && roomy.matches) opener.focus();
  shown = undefined;
  panel.hidden = true;
  panel.replaceChildren();
  return wasOpen;
}

/** @param {ParentNode} within */
const textFields = (within) => /** @type {HTMLInputElement[]} */ (findAll("textarea, input:not([type])", within));

/** @param {Element} body */
function blocksOf(body) {
  for (const block of body.children) if (!sources.has(block)) sources.set(block, block.outerHTML);
  return [...body.children];
}

/** Replaces the blocks that the server now renders otherwise, unless the user is writing in them. */
async function refresh() {
  if (!shown || shown !== drawn || shown.panel === "search" || shown.panel === "directory") return;
  const content = await fetchFor(panel, { ...shown });
  if (!content?.[1] || !shown) return;
  const body = panel.children[1];
  const old = blocksOf(body);
  const focused = old.findIndex((block) => block.contains(document.activeElement));
  const blocks = blocksOf(content[1]).map((block, at) => {
    const isEdited = old[at]?.tagName === block.tagName && textFields(old[at]).some((field) => field.value !== field.defaultValue);
    return old.find((other) => sources.get(other) === sources.get(block)) ?? (isEdited ? old[at] : block);
  });
  for (const block of old) if (!blocks.includes(block)) block.remove();
  blocks.forEach((block, at) => block === body.children[at] || body.insertBefore(block, body.children[at] ?? null));
  if (focused >= 0 && !old[focused].isConnected) findAll("summary, input[type=checkbox], button", blocks[focused] ?? body)[0]?.focus();
  watch();
}

/**
 * Does what a control stands for, and says how that went.
 * @param {HTMLElement} control
 * @param {() => Promise<unknown>} action
 */
async function act(control, action) {
  if (control.dataset.confirm && !confirm(control.dataset.confirm)) return;
  if (!panel.contains(control)) return action().catch(noteError);
  panel.querySelector(".outcome")?.remove();
  const done = make("p", { class: "callout good", role: "status" }, "Done.");
  const outcome = await action().then(() => done, problem);
  if (panel.hidden) return outcome !== done && noteError(outcome.textContent);
  for (const field of outcome === done ? textFields(control) : []) field.value = field.defaultValue = control.dataset.op ? field.value : "";
  outcome.classList.add("outcome");
  panel.append(outcome);
  const list = control.closest("details")?.querySelector("[data-load]");
  if (list instanceof HTMLElement) fill(list, JSON.parse(list.dataset.load ?? ""));
  await refresh();
  if (control instanceof HTMLInputElement) control.checked = control.defaultChecked;
}

on("click", "[data-panel]", (button) => {
  const args = JSON.parse(button.dataset.panel ?? "");
  if (!args.nick && args.panel === shown?.panel && !panel.contains(button)) close();
  else open(args);
});
on("click", "[data-close]", close);
on("click", "[data-more]", async (button) => {
  if (asked.has(button)) return;
  button.replaceWith(...((await fetchFor(button, JSON.parse(button.dataset.more ?? ""))) ?? []));
  watch();
});
on("click", ".hit", (hit, event) => {
  const onLink = event.target instanceof Element && event.target.closest("a");
  if (!onLink && getSelection()?.isCollapsed) find(".place", hit).click();
});
on("click", "button[data-command]", (button) => act(button, () => enter(state.shown, button.dataset.command ?? "")));
on("change", "[data-on]", (box) => act(box, () => enter(state.shown, box.dataset[box.matches(":checked") ? "on" : "off"] ?? "")));
on("submit", "#panel form", (form, event) => {
  event.preventDefault();
  const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (form))));
  act(form, () => (form.dataset.op ? call(form.dataset.op, fields) : enter(state.shown, form.dataset.command + fields.text)));
});

const filter = paced(150, () => {
  const field = panel.querySelector("[data-filter]");
  if (field instanceof HTMLInputElement) fill(find(".results", panel), { panel: field.dataset.filter, query: field.value.trim() });
});
on("input", "[data-filter]", filter);

when(["panel"], (args) => (args.panel ? open(args) : close()));
when(["shown"], () => (!state.shown || !roomy.matches || !lasting.includes(`${shown?.panel}`)) && close());

/** @type {Record<string, (update: import("./state.js").Update) => unknown>} Which updates each panel follows. */
const concerns = {
  nick: ({ marks, account, channel }) => marks || account || channel,
  buffer: ({ channel, buffers }) => channel || buffers?.some(({ id }) => id === state.shown),
  bookmarks: ({ marks }) => marks,
  mentions: ({ marks }) => marks,
};
const follow = paced(500, refresh);
when(["update"], (update) => concerns[`${shown?.panel}`]?.(update) && follow());
on("click", "#topic", (_, event) => !(event.target instanceof Element && event.target.closest("a")) && emit("panel", { panel: "buffer" }));
