// The state of the channel on show, and the list of its members.

import { find, make, on, paced, redraw } from "./dom.js";
import { tell } from "./socket.js";
import { emit, shownBuffer, state, storageKey, when } from "./state.js";

const step = 60;
const aside = find("#members");
const list = find(".people", aside);
/** @type {HTMLInputElement} */
const filter = find("input", aside);
const button = find("#header [data-members]");
const roomy = matchMedia("(width >= 1000px)");

/** How many are drawn; scrolling adds more. */
let drawn = step;
let wanted = roomy.matches && !localStorage.getItem(storageKey("no-members"));

async function fetchChannel() {
  const buffer = shownBuffer();
  const channel = buffer?.kind === "channel" && (await tell("channel", { buffer: buffer.id }));
  if (!channel || buffer?.id !== state.shown) return;
  state.channel = channel;
  draw();
  emit("changed");
}

/** @param {import("./state.js").Member} member */
function drawMember({ nick, rank = "", colour, away }) {
  const attributes = { "data-panel": JSON.stringify({ panel: "nick", nick }), class: away ? "away" : "", title: away ? `${nick} is away` : nick };
  return make("button", attributes, make("span", { class: "rank" }, rank), make("bdi", { class: `nick c${colour}` }, nick));
}

function draw() {
  const isChannel = shownBuffer()?.kind === "channel";
  const all = state.channel?.members ?? [];
  const query = filter.value.trim().toLowerCase();
  const members = (query ? all.filter(({ nick }) => nick.toLowerCase().includes(query)) : all).slice(0, drawn);
  const focused = list.contains(document.activeElement) && document.activeElement?.textContent;
  button.hidden = !isChannel;
  button.ariaExpanded = `${wanted}`;
  aside.hidden = !isChannel || !wanted;
  filter.hidden = all.length < 20 && !query;
  find("h2", aside).textContent = all.length === 1 ? "1 member" : `${all.length || "No"} members`;
  redraw(list, members, () => members.map(drawMember));
  if (focused) /** @type {HTMLElement | undefined} */ ([...list.children].find((member) => member.textContent === focused))?.focus();
}

const refresh = paced(1000, fetchChannel);
when(["update"], (update) => update.channel && refresh());

when(["shown"], () => {
  wanted &&= roomy.matches;
  filter.value = "";
  drawn = step;
  draw();
  fetchChannel();
});

on("click", "[data-members]", () => {
  wanted = !wanted || !find("#panel").hidden;
  if (roomy.matches) localStorage.setItem(storageKey("no-members"), wanted ? "" : "yes");
  emit("panel", {});
  draw();
});
roomy.addEventListener("change", () => {
  wanted = roomy.matches && !localStorage.getItem(storageKey("no-members"));
  draw();
});
filter.addEventListener("input", draw);
list.addEventListener("scroll", () => {
  if (list.scrollHeight - list.scrollTop > 2 * list.clientHeight) return;
  drawn += step;
  draw();
});
