// The list of networks and their buffers.

import { find, make, redraw } from "./dom.js";
import { state, when } from "./state.js";

/** @typedef {import("./state.js").Buffer} Buffer */

const list = find("#networks");
const collator = new Intl.Collator([], { numeric: true });
/** @type {Map<string, HTMLElement>} */
const links = new Map();

/** @param {Buffer} buffer */
const isListed = (buffer) => !buffer.closed || buffer.id === state.shown;
/** @param {Buffer} buffer */
const sortKey = (buffer) => ({ server: 0, channel: 1, dm: 2 })[buffer.kind] + buffer.name.replace(/^#+/, "");

/** Returns the buffers in the order of the list. */
export function listedBuffers() {
  const listed = [...state.buffers.values()].filter(isListed);
  return listed.sort((a, b) => a.network - b.network || collator.compare(sortKey(a), sortKey(b)));
}

/**
 * Returns what the user has yet to see in a buffer.
 * @param {Buffer} buffer
 */
export function newsIn(buffer) {
  const seen = buffer.id === state.shown && state.reading;
  return { unread: seen || buffer.muted ? 0 : buffer.unread, mentions: seen || buffer.muted ? 0 : buffer.mentions };
}

/** @param {Buffer} buffer */
export function badge(buffer) {
  const { unread, mentions } = newsIn(buffer);
  const count = mentions || unread;
  const label = `${count} ${mentions ? "for you" : "unread"}`;
  return count > 0 && make("span", { class: mentions ? "count mentions" : "count", role: "img", "aria-label": label }, count > 999 ? "999+" : `${count}`);
}

/** @param {string} href */
function linkTo(href) {
  const link = links.get(href) ?? make("a", { href });
  links.set(href, link);
  return link;
}

/** @param {Buffer} buffer */
function drawBuffer(buffer) {
  const link = linkTo(`/b/${buffer.id}`);
  const news = newsIn(buffer);
  const current = buffer.id === state.shown;
  redraw(link, [buffer.name, buffer.muted, news, current], () => {
    link.className = `${buffer.kind}${news.unread ? " unread" : ""}${buffer.muted ? " quiet" : ""}`;
    link.ariaCurrent = current ? "page" : null;
    return [make("span", { class: "name" }, buffer.name), badge(buffer)];
  });
}

/** @param {import("./state.js").Network} network */
function drawNetwork(network) {
  const link = linkTo(`/n/${network.id}`);
  const shown = state.buffers.get(state.shown);
  const current = shown?.kind === "server" && shown.network === network.id;
  redraw(link, [network.name, network.state, current], () => {
    link.className = `network ${network.state}`;
    link.ariaCurrent = current ? "page" : null;
    return [make("span", { class: "name" }, network.name), network.state !== "connected" && make("small", {}, network.state)];
  });
}

function draw() {
  const networks = [...state.networks.values()];
  const listed = [...state.buffers.values()].filter((buffer) => buffer.kind !== "server" && isListed(buffer));
  networks.forEach(drawNetwork);
  listed.forEach(drawBuffer);
  redraw(list, [networks.map(({ id }) => id), listed.map(({ id, name }) => id + name)], () => {
    const byNetwork = Map.groupBy(listedBuffers(), (buffer) => (buffer.kind === "server" ? 0 : buffer.network));
    return networks.flatMap(({ id }) => [linkTo(`/n/${id}`), ...(byNetwork.get(id) ?? []).map((buffer) => linkTo(`/b/${buffer.id}`))]);
  });
}

when(["update", "shown", "changed"], draw);
when(["shown"], () => requestAnimationFrame(() => list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" })));
