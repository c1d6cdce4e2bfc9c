// The controls that hold fields: objects, maps and lists. Each is built when it is asked for,
// which is what lets a schema refer to itself.

import { button, fill, h } from "../dom.js";
import { isObject, list, member } from "../sdk/contract.js";
import { same } from "../sdk/json.js";
import { child } from "../sdk/problem.js";
import { field } from "./field.js";
import { textBox } from "./scalars.js";
import { extras, properties, required, shapeOf } from "./shape.js";

/** @import { Json, Members } from "../sdk/contract.js" */
/** @import { Control, Field, Place, Reading } from "./field.js" */
/** @import { Shape } from "./shape.js" */
/** @typedef {{ element: HTMLElement, read: (pointer: string, reading: Reading) => Members }} Fields */

/** Below this even a required object waits to be opened. */
const DEEPEST_OPEN = 4;

/** @param {Element} element */
export function focusIn(element) {
  const controls = [...element.querySelectorAll(":is(input, textarea, select, button):enabled")];
  const first = controls.find((one) => !one.closest("[hidden]"));
  if (first instanceof HTMLElement) first.focus();
}

/**
 * The named members, required ones first, and then any others.
 * @param {Members[]} parts
 * @param {Place} place
 * @param {(name: string) => boolean} [isBare]
 * @returns {Fields}
 */
export function members(parts, { value, depth, bare = false }, isBare = () => bare) {
  const [named, needed] = [properties(parts), required(parts)];
  const ordered = [...named].sort(([a], [b]) => Number(needed.has(b)) - Number(needed.has(a)));
  const fields = ordered.flatMap(([name, schema]) => {
    const place = {
      required: needed.has(name),
      depth: depth + 1,
      value: member(value, name),
      bare: isBare(name),
    };
    const shape = shapeOf(schema);
    if (shape.keywords.readOnly && !place.required && place.value === undefined) return [];
    const made = field(name, shape, place);
    // A member with one possible value, such as a variant's tag, is nothing to fill in.
    const [only, other] = shape.choices ?? [];
    const settled =
      only &&
      !other &&
      !shape.nullable &&
      (place.value === undefined || same(place.value, only.value));
    made.element.hidden = Boolean(settled && place.required);
    return [{ name, ...made }];
  });
  const given = Object.entries(isObject(value) ? value : {}).filter(([name]) => !named.has(name));
  const schema = extras(parts) ?? (given.length > 0 || undefined);
  const others = schema === undefined ? undefined : entries(schema, given, [...named.keys()]);
  return {
    element: h("div", { class: "fields" }, ...fields.map((one) => one.element), others?.element),
    read(pointer, reading) {
      const pairs = fields.map(({ name, read }) => [name, read(child(pointer, name), reading)]);
      const present = Object.fromEntries(pairs.filter(([, inner]) => inner !== undefined));
      return { ...present, ...others?.read(pointer, reading) };
    },
  };
}

/** @type {(shape: Shape, place: Place) => Control} */
export function objectControl(shape, place) {
  const element = h("div");
  /** @type {Fields | undefined} */
  let fields;
  const always = place.required && !shape.nullable && place.depth < DEEPEST_OPEN;

  /** @param {Json | undefined} value */
  function open(value) {
    fields = members(shape.parts, { ...place, value });
    const leave = button("Leave out", () => (close(), focusIn(element)), { class: "quiet" });
    fill(element, h("div", { class: "nested" }, fields.element, !always && leave));
  }
  function close() {
    fields = undefined;
    fill(
      element,
      button("Fill in", () => (open(undefined), focusIn(element)), { class: "add" }),
    );
  }
  if (always || place.value !== undefined) open(place.value);
  else close();
  return { element, read: (pointer, reading) => fields?.read(pointer, reading) };
}

/** @type {(shape: Shape, place: Place) => Control} */
export function mapControl({ parts }, { value, required }) {
  const { element, read } = entries(
    extras(parts) ?? true,
    Object.entries(isObject(value) ? value : {}),
  );
  return {
    element,
    read(pointer, reading) {
      const found = read(pointer, reading);
      return required || Object.keys(found).length > 0 ? found : undefined;
    },
    ...(!required && { empty: {} }),
  };
}

/** @type {(shape: Shape, place: Place) => Control} */
export function arrayControl({ parts }, { value, required, bare }) {
  const shape = shapeOf({ allOf: parts.flatMap(({ items }) => items ?? []) });
  /** @type {(item: Json | undefined, remove: () => void) => Field} */
  const row = (item, remove) =>
    field("item", shape, { required: true, depth: 0, value: item }, remove);
  const { element, rows } = repeated("Add item", list(value), row);
  return {
    element,
    read(pointer, reading) {
      const items = [...rows].map((row, at) => row.read(child(pointer, at), reading) ?? null);
      return required || items.length > 0 ? items : undefined;
    },
    ...(!required && !bare && { empty: [] }),
  };
}

/**
 * Members whose names the visitor types.
 * @param {Json} schema
 * @param {[string, Json][]} given
 * @param {string[]} [taken]
 * @returns {Fields}
 */
function entries(schema, given, taken = []) {
  /**
   * @param {[string, Json] | undefined} entry
   * @param {() => void} remove
   */
  function row(entry, remove) {
    const key = textBox({
      "aria-label": "key",
      placeholder: "key",
      autocapitalize: "off",
    });
    key.value = entry?.[0] ?? "";
    // A text box changes line ends, so a key that is not edited is read as it was given.
    const shown = key.value;
    const name = () => (entry && key.value === shown ? entry[0] : key.value);
    const value = field(
      "value",
      shapeOf(schema),
      { required: true, depth: 0, value: entry?.[1] },
      remove,
    );
    return { element: h("div", { class: "entry" }, key, value.element), name, value };
  }
  const { element, rows } = repeated("Add entry", given, row);
  return {
    element,
    read(pointer, reading) {
      /** @type {Map<string, Json>} */
      const found = new Map();
      for (const { name, value } of rows) {
        const at = child(pointer, name());
        if (found.has(name()) || taken.includes(name())) {
          reading.faults.push({ pointer: at, detail: "has a key that is already used" });
        }
        found.set(name(), value.read(at, reading) ?? null);
      }
      return Object.fromEntries(found);
    },
  };
}

/**
 * Rows that are added and removed.
 * @template Value
 * @template {Pick<Field, "element">} Row
 * @param {string} label
 * @param {Value[]} values
 * @param {(value: Value | undefined, remove: () => void) => Row} make
 */
function repeated(label, values, make) {
  /** @type {Set<Row>} */
  const rows = new Set();
  const holder = h("div", { class: "rows" });
  /** @param {Value} [value] */
  function add(value) {
    const row = make(value, () => (rows.delete(row), row.element.remove(), more.focus()));
    rows.add(row);
    return holder.appendChild(row.element);
  }
  const more = button(label, () => focusIn(add()), { class: "add" });
  for (const value of values) add(value);
  return { element: h("div", {}, holder, more), rows };
}
