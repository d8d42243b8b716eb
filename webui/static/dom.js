// Small helpers over the DOM.

/**
 * Returns an element that the page is known to have.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {T}
 */
export const find = (selector, within = document) => /** @type {T} */ (within.querySelector(selector));

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const findAll = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * Handles an event on every element that fits a selector, now or later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) handle(element, event);
  });
}

/**
 * Makes an element. Strings among its children stay text.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** The user's choices of appearance. */
export const options = document.documentElement.dataset;

/** @param {Intl.DateTimeFormatOptions} parts */
export const timeFormat = (parts) => new Intl.DateTimeFormat([], { ...parts, hourCycle: options.clock === "h12" ? "h12" : "h23" });

const dateAndTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });

/** @param {ParentNode} within */
export function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time")) time.textContent = dateAndTime.format(new Date(time.dateTime));
}
