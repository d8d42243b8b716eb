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

/**
 * Returns the elements of HTML that the server has rendered.
 * @param {string} html
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  // The policy forbids style attributes, so IRC's colours come as data.
  for (const span of findAll(".paint", template.content)) {
    for (const name of ["fg", "bg"]) span.style.setProperty(`--${name}`, span.dataset[name] ?? "");
  }
  showLocalTimes(template.content);
  return /** @type {HTMLElement[]} */ ([...template.content.children]);
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Replaces an element's children, unless they were built from the same facts.
 * @param {Element} element
 * @param {unknown} facts
 * @param {() => (Node | string | false | undefined)[]} build
 */
export function redraw(element, facts, build) {
  const key = JSON.stringify(facts);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  element.replaceChildren(...build().filter((child) => child !== false && child !== undefined));
}

/**
 * Returns a function that runs work at once, and then only after a rest of this length.
 * @param {number} interval
 * @param {() => unknown} work
 */
export function paced(interval, work) {
  let resting = false;
  let wanted = false;
  return function run() {
    wanted = resting;
    if (resting) return;
    resting = true;
    try {
      work();
    } finally {
      setTimeout(() => {
        resting = false;
        if (wanted) run();
      }, interval);
    }
  };
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** The user's choices of appearance. */
export const options = document.documentElement.dataset;

/** @param {Intl.DateTimeFormatOptions} parts */
export const timeFormat = (parts) => new Intl.DateTimeFormat([], { ...parts, hourCycle: options.clock === "h12" ? "h12" : "h23" });

const dateAndTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });

/** @param {ParentNode} within */
export function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time")) time.textContent = dateAndTime.format(new Date(time.dateTime));
}
