// What stands above the messages: the name, the topic, and banners for what needs attention.

import { find, make, parse, redraw } from "./dom.js";
import { newsIn } from "./sidebar.js";
import { shownBuffer, shownNetwork, state, titleOf, when } from "./state.js";

/** @typedef {[look: string, text: string, ...actions: [label: string, pathOrCommand: string][]]} Banner */

/** @returns {Generator<Banner>} */
function* banners() {
  const { account, channel } = state;
  const [buffer, network] = [shownBuffer(), shownNetwork()];
  if (!state.online) return yield ["bad", "The connection to lurker is lost. Trying again…"];
  if (account.paused) return yield ["", "An admin has paused your account. You can read, but not connect or send."];
  if (account.approvals) yield ["", `Writes by agents that wait for your approval: ${account.approvals}.`, ["Review", "/settings/agents"]];
  if (!buffer || !network) return;
  const problem = network.error && `${network.name}: ${network.error}.`;
  if (network.state === "disconnected") yield ["", problem || `${network.name} is disconnected.`, ["Connect", "/connect"]];
  else if (network.state === "connected" && problem) yield ["bad", problem];
  else if (problem) yield ["bad", `${problem} Trying again…`, ["Try now", "/connect"], ["Edit", network.settings]];
  else if (network.state !== "connected") yield ["", `Connecting to ${network.name}…`];
  else if (channel?.joined === false) yield ["", `You are not in ${buffer.name}.`, ["Join", "/join"], ["Close", "/close"]];
  else if (buffer.kind === "server" && ![...state.buffers.values()].some((other) => other.network === network.id && other.kind === "channel")) {
    yield ["good", `You are connected to ${network.name}.`, ["Browse channels", "/list"]];
  }
  if (channel?.requests) yield ["", `Keys that wait for your decision: ${channel.requests}.`, ["Review", "/settings/encryption"]];
}

/** @param {Banner} banner */
function drawBanner([look, text, ...actions]) {
  const controls = actions.map(([label, to]) => (to.startsWith("/settings") ? make("a", { class: "button", href: to }, label) : make("button", { "data-command": to }, label)));
  return make("p", { class: `callout ${look}` }, make("span", {}, text), ...controls);
}

function draw() {
  const buffer = shownBuffer();
  const title = buffer ? titleOf(buffer) : "lurker";
  const topic = state.channel?.topic ?? "";
  const all = [...banners()];
  redraw(find("#header h1"), title, () => [title]);
  redraw(find("#topic"), topic, () => parse(`<span>${topic}</span>`));
  redraw(find("#banners"), all, () => all.map(drawBanner));
  find("#locked").hidden = !buffer?.encrypted;
  find("#welcome").hidden = state.networks.size > 0 || !state.online;
  find("#conversation").hidden = !buffer;
  find("#app").classList.toggle("idle", !buffer);

  const mentions = [...state.buffers.values()].reduce((sum, each) => sum + newsIn(each).mentions, 0);
  const pageTitle = `${mentions ? `(${mentions}) ` : ""}${buffer ? `${title} · ` : ""}lurker`;
  if (document.title === pageTitle) return;
  document.title = pageTitle;
  find("#menu").classList.toggle("alert", mentions > 0);
  navigator.setAppBadge?.(mentions).catch(() => {});
}

when(["update", "shown", "changed"], draw);
