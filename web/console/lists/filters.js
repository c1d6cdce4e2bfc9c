// A list's filters, which live in the address.

import { described, operations } from "../contract.js";
import { h, listAddress, newId } from "../dom.js";
import { properties, shapeOf } from "../form/shape.js";

const LABELS = {
  caller: "Caller",
  operation: "Operation",
  status: "Status",
  since: "From",
  until: "Before",
};

/**
 * Those that the list's operation takes, as its input.
 * @param {string} id
 * @param {URLSearchParams} query
 */
export function filtersIn(id, query) {
  const given = Object.keys(LABELS).filter((name) => takes(id).has(name) && query.get(name));
  return Object.fromEntries(given.map((name) => [name, query.get(name) ?? ""]));
}

/** @param {string} id */
function takes(id) {
  return properties(shapeOf(operations.get(id)?.inputSchema ?? {}).parts);
}

/**
 * @param {string} section
 * @param {string} id Of the list's operation.
 * @param {{ [name: string]: string }} filters
 * @param {{ [name: string]: string }} [cleared] What the list has where no filter is set.
 */
export function filterForm(section, id, filters, cleared = {}) {
  const controls = Object.entries(LABELS).flatMap(([name, label]) => {
    const schema = takes(id).get(name);
    return schema ? [{ name, label, ...control(name, schema, filters[name] ?? "") }] : [];
  });
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const chosen = Object.fromEntries(controls.map(({ name, read }) => [name, read()]));
    const address = listAddress(section, chosen);
    // The same filters again ask for the rows that have come since.
    if (location.hash === address) dispatchEvent(new Event("hashchange"));
    else location.hash = address;
  }
  const isSet = Object.entries(filters).some(([name, value]) => cleared[name] !== value);
  return h(
    "form",
    { class: "filters", role: "search", "aria-label": "Filters", submit },
    ...controls.map(({ label, input, list }) => {
      input.id = newId();
      return h("div", {}, h("label", { for: input.id }, label), input, list);
    }),
    h(
      "div",
      { class: "actions" },
      h("button", {}, "Filter"),
      isSet && h("a", { href: listAddress(section, cleared) }, "Clear"),
    ),
  );
}

/**
 * @param {string} name
 * @param {import("../sdk/contract.js").Json} schema
 * @param {string} value
 * @returns {{ input: HTMLElement, read: () => string, list?: HTMLElement | undefined }}
 */
function control(name, schema, value) {
  const { choices, keywords } = shapeOf(schema);
  if (choices) {
    const words = choices.map(({ label }) => label);
    const options = (words.includes("any") ? words : ["", ...words]).map((word) =>
      h("option", { value: word, selected: word === value }, word.replaceAll("_", " ") || "any"),
    );
    const input = h("select", {}, ...options);
    return { input, read: () => input.value };
  }
  if (keywords.format === "date-time") return timeControl(value);
  const ids = name === "operation" ? [...described.keys()] : undefined;
  const list =
    ids && h("datalist", { id: newId() }, ...ids.map((id) => h("option", { value: id })));
  const input = h("input", { value, list: list?.id, autocapitalize: "off", autocomplete: "off" });
  return { input, read: () => (input.value === value ? value : input.value.trim()), list };
}

/**
 * It shows the visitor's own time, to the minute. One that is not edited stays as exact as it was.
 * @param {string} value
 */
function timeControl(value) {
  const input = h("input", { type: "datetime-local", max: "9999-12-30T00:00" });
  const time = new Date(value);
  const local = time.getTime() - time.getTimezoneOffset() * 60_000;
  input.valueAsNumber = local - (local % 60_000);
  const shown = input.value;
  const edited = () => input.value && new Date(input.value).toISOString();
  return { input, read: () => (shown && input.value === shown ? value : edited()) };
}
