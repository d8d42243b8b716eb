// What the tab knows of the account, and the events by which its parts hear of changes.

/**
 * @typedef {{id: number, name: string, state: string, error: string, nick: string, away: boolean, settings: string,
 *   replies: boolean, reacts: boolean, types: boolean}} Network
 * @typedef {{id: number, network: number, name: string, kind: "channel" | "dm" | "server", lastId: number, readId: number,
 *   unread: number, mentions: number, closed?: boolean, muted?: boolean, encrypted?: boolean}} Buffer
 * @typedef {{nick: string, rank?: string, colour: number, away?: boolean}} Member
 * @typedef {{joined: boolean, topic: string, members: Member[], requests: number}} Channel
 * @typedef {{paused: boolean, approvals: number, options: Record<string, string>}} Account
 * @typedef {{version?: string, account?: Account, networks?: Network[], buffers?: Buffer[], viewing: number, rows?: string,
 *   revised?: string, deleted?: number[], stale?: boolean, channel?: boolean, typing?: Record<string, boolean>, marks?: boolean}} Update
 */

/**
 * @typedef {object} Events
 * @property {Update} update the server has told of a change; what it says of another buffer's rows is left out
 * @property {{message?: number}} shown another buffer is shown, or a message of one, or none
 * @property {void} changed anything else in the state
 * @property {{path: string}} go
 * @property {import("./socket.js").Args} panel
 * @property {HTMLElement} reply
 */

export const state = {
  online: true,
  /** @type {Account} */
  account: { paused: false, approvals: 0, options: {} },
  /** @type {Map<number, Network>} */
  networks: new Map(),
  /** @type {Map<number, Buffer>} */
  buffers: new Map(),
  /** The id of the buffer that is shown. */
  shown: 0,
  /** @type {Channel | undefined} */
  channel: undefined,
  /** Whether the user sees each new line of that buffer as it comes. */
  reading: false,
};

export const shownBuffer = () => state.buffers.get(state.shown);
export const shownNetwork = () => state.networks.get(shownBuffer()?.network ?? 0);
export const isAttentive = () => !document.hidden && document.hasFocus();

/** @param {Buffer} buffer */
export const titleOf = (buffer) => (buffer.kind === "server" ? (state.networks.get(buffer.network)?.name ?? "") : buffer.name);

/** The key under which this browser remembers something for this user. @param {string} name */
export const storageKey = (name) => `${document.getElementById("app")?.dataset.user}/${name}`;

/** @param {Update} update */
export function absorb({ version, account, networks, buffers = [] }) {
  if (version) state.buffers.clear();
  state.online = true;
  state.account = account ?? state.account;
  for (const buffer of buffers) state.buffers.set(buffer.id, buffer);
  if (!networks) return;
  state.networks = new Map(networks.map((network) => [network.id, network]));
  for (const buffer of state.buffers.values()) if (!state.networks.has(buffer.network)) state.buffers.delete(buffer.id);
}

const bus = new EventTarget();

/**
 * @template {keyof Events} Name
 * @param {Name} name
 * @param {Events[Name]} [detail]
 */
export const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

/**
 * @template {keyof Events} Name
 * @param {Name[]} names
 * @param {(detail: Events[Name]) => unknown} handle
 */
export function when(names, handle) {
  for (const name of names) bus.addEventListener(name, (event) => handle(/** @type {CustomEvent} */ (event).detail));
}
