// A schema for reading: each member with its type, its limits and its description.

import { contract } from "../contract.js";
import { h, prose } from "../dom.js";
import { extras, properties, required, shapeOf, spelt } from "../form/shape.js";
import { labels } from "../form/union.js";
import { kindOf, limits } from "../form/words.js";
import { isObject, list, withDefinitions } from "../sdk/contract.js";
import { text, valuePanel } from "../show/value.js";

/** @import { Shape } from "../form/shape.js" */
/** @import { Json } from "../sdk/contract.js" */
/** @typedef {{ name: string, shape: Shape, isRequired?: boolean }} Part */

/** Beyond so many lines, what lies inside a member is shown on request. */
const MOST_OPEN = 30;
/** The rules that have no words here. */
const OTHER_RULES = [
  "not",
  "if",
  "contains",
  "propertyNames",
  "patternProperties",
  "dependentRequired",
  "dependentSchemas",
];

/**
 * @param {string} heading
 * @param {Json} schema
 * @param {string} none What stands for an object with no members.
 */
export function schemaPanel(heading, schema, none) {
  const shape = shapeOf(schema);
  const whole = isObject(schema) ? withDefinitions(schema, contract.$defs) : schema;
  const readable = () => {
    const room = { lines: MOST_OPEN };
    if (shape.kind === "object")
      return h("div", {}, otherRules(shape), listOf(partsOf(shape), room, [shape.name]));
    const isEmpty = shape.type === "object" && shape.keywords.additionalProperties === false;
    return isEmpty && shape.kind === "json"
      ? h("p", { class: "hint" }, none)
      : listOf([{ name: "", shape }], room, []);
  };
  return valuePanel(heading, whole, readable);
}

/**
 * @param {Shape} shape
 * @returns {Part[]}
 */
function partsOf({ kind, parts, variants = [], keywords }) {
  if (kind === "union")
    return labels(variants).map((name, at) => ({ name, shape: variants[at] ?? shapeOf({}) }));
  if (kind === "array") {
    return [
      { name: "each item", shape: shapeOf({ allOf: parts.flatMap(({ items }) => items ?? []) }) },
    ];
  }
  if (kind === "json")
    return list(keywords.prefixItems).map((one, at) => ({
      name: `item ${at + 1}`,
      shape: shapeOf(one),
    }));
  if (kind !== "object" && kind !== "map") return [];
  const [needed, others] = [required(parts), extras(parts)];
  const named = [...properties(parts)].map(([name, one]) => ({
    name,
    shape: shapeOf(one),
    isRequired: needed.has(name),
  }));
  return [
    ...named,
    ...(others === undefined ? [] : [{ name: "any other name", shape: shapeOf(others) }]),
  ];
}

/**
 * @param {Part[]} parts
 * @param {{ lines: number }} room
 * @param {(string | undefined)[]} within The definitions that it lies in.
 * @returns {HTMLElement}
 */
function listOf(parts, room, within) {
  room.lines -= parts.length;
  return h("ul", { class: "members" }, ...parts.map((part) => line(part, room, within)));
}

/**
 * @param {Part} part
 * @param {{ lines: number }} room
 * @param {(string | undefined)[]} within
 */
function line({ name, shape, isRequired }, room, within) {
  const { keywords, choices, kind } = shape;
  const notes = [
    kindOf(shape) + (shape.nullable && kind !== "json" ? " or null" : ""),
    ...limits(shape),
    keywords.default !== undefined && `by default ${spelt(keywords.default)}`,
    keywords.readOnly && "set by the service",
    keywords.writeOnly && "never shown again",
  ];
  const values = shape.type === "boolean" && choices?.length === 2 ? [] : (choices ?? []);
  const about = keywords.description ?? (keywords.title === name ? undefined : keywords.title);
  return h(
    "li",
    {},
    h(
      "div",
      { class: "head" },
      name && h("span", { class: "name" }, text(name)),
      isRequired && h("small", { class: "required" }, "required"),
      h("small", {}, text(notes.filter(Boolean).join(" · "))),
    ),
    h("p", { class: "hint" }, ...prose(String(about ?? ""))),
    values.length > 0 &&
      h(
        "p",
        { class: "badges" },
        ...values.map(({ label }) => h("code", { class: "badge plain" }, text(label))),
      ),
    otherRules(shape),
    inside(shape, room, within),
  );
}

/** @param {Shape} shape */
function otherRules({ parts }) {
  const found = OTHER_RULES.filter((name) => parts.some((part) => part[name] !== undefined));
  const words = `It has more rules, which the JSON shows: \`${found.join("`, `")}\`.`;
  return found.length > 0 && h("p", { class: "hint" }, ...prose(words));
}

/**
 * It is built when it is opened, which is what lets a schema refer to itself.
 * @param {Shape} shape
 * @param {{ lines: number }} room
 * @param {(string | undefined)[]} within
 */
function inside(shape, room, within) {
  const parts = partsOf(shape);
  if (parts.length === 0) return undefined;
  const path = [...within, shape.name];
  const isAgain = shape.name !== undefined && within.includes(shape.name);
  if (!isAgain && parts.length <= room.lines) return listOf(parts, room, path);
  const summary = h("summary", {}, text(shape.name ?? `${parts.length} inside`));
  const element = h("details", {}, summary);
  const open = () => element.append(listOf(parts, { lines: 0 }, path));
  element.addEventListener("toggle", open, { once: true });
  return element;
}
