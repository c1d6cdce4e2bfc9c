// Makes elements. A string is only ever a text node, so nothing here can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{ [name: string]: string | number | boolean | undefined | ((event: any) => unknown) }} Attributes */

/**
 * An attribute that is a function listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * Like `fill`, but the keyboard's focus stays in the element if it was there.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement);
  fill(element, ...children);
  element.tabIndex = -1;
  if (focused) element.focus({ preventScroll: true });
}

/**
 * A button that ignores presses while its action runs, and the second click of a double one.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  // Two rows are rightly added by two quick clicks.
  const repeats = attributes.class === "add";
  element.addEventListener("click", (event) => {
    if (event.detail <= 1 || repeats) void busy(element, action);
  });
  return element;
}

/**
 * Runs an action unless the element has one running. `disabled` would drop the focus.
 * @param {HTMLElement} element
 * @param {() => unknown} action
 */
export async function busy(element, action) {
  if (element.ariaDisabled === "true") return;
  element.ariaDisabled = "true";
  try {
    await action();
  } finally {
    element.ariaDisabled = null;
  }
}

/**
 * The address of one thing in a section of the console.
 * @param {string} section
 * @param {string} id
 */
export function address(section, id) {
  return `#/${section}/${encodeURIComponent(id)}`;
}

/**
 * @param {string} section
 * @param {string} id
 */
export function link(section, id) {
  return h("a", { class: "id", href: address(section, id) }, id);
}

/**
 * The address of a section's list, with those filters that have a value.
 * @param {string} section
 * @param {{ [name: string]: string | undefined }} filters
 */
export function listAddress(section, filters) {
  const pairs = Object.entries(filters).flatMap(([name, text]) => (text ? [[name, text]] : []));
  return `#/${section}${pairs.length > 0 ? "?" : ""}${new URLSearchParams(pairs)}`;
}

/**
 * A region that scrolls sideways, which a keyboard can do too.
 * @param {string} label
 * @param {Child} child
 */
export function scroller(label, child) {
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, child);
}

/**
 * @param {string[]} columns
 * @param {HTMLElement} body
 * @param {Attributes} [attributes]
 */
export function tableOf(columns, body, attributes) {
  const head = h("tr", {}, ...columns.map((name) => h("th", { scope: "col" }, name)));
  return h("table", attributes, h("thead", {}, head), body);
}

/**
 * Text in which `backticks` mark code, as in descriptions and the server's messages.
 * @param {string} text
 * @returns {Child[]}
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

export function loading() {
  return h("p", { class: "hint" }, "Loading…");
}

let ids = 0;

export function newId() {
  return `e${++ids}`;
}
