// The control for a choice between schemas: a menu, and below it the chosen one's fields.

import { fill, h } from "../dom.js";
import { isObject, member } from "../sdk/contract.js";
import { control, field } from "./field.js";
import { canShow, properties, required, shapeOf } from "./shape.js";

/** @import { Json } from "../sdk/contract.js" */
/** @import { Control, Place } from "./field.js" */
/** @import { Shape } from "./shape.js" */

const WORDS = new Map([
  ["string", "text"],
  ["array", "list"],
  ["json", "JSON"],
]);

/** @type {(shape: Shape, place: Place) => Control} */
export function unionControl({ variants = [] }, place) {
  const blank = h("option", { value: "" }, place.required ? "Choose a kind…" : "Not set");
  const names = labels(variants);
  const input = h(
    "select",
    { change: () => show(undefined) },
    blank,
    ...names.map((name) => h("option", {}, name)),
  );
  const below = h("div");
  /** @type {Pick<Control, "element" | "read"> | undefined} */
  let chosen;

  /** @param {Json | undefined} value */
  function show(value) {
    const variant = variants[input.selectedIndex - 1];
    const tagged = variant?.kind === "object" ? tagging(variant, variants) : undefined;
    const inner = { ...place, required: true, depth: 0, value: value ?? tagged };
    const shape = variant && { ...variant, nullable: false };
    chosen =
      shape && (shape.kind === "object" ? control(shape, inner) : field("value", shape, inner));
    below.className = shape && shape.kind !== "object" ? "nested" : "";
    fill(below, chosen?.element);
  }
  const { value } = place;
  if (value !== undefined) {
    const scores = variants.map((variant) => likeness(variant, value));
    input.selectedIndex = 1 + scores.indexOf(Math.max(...scores));
    show(value);
  }
  return {
    element: h("div", { class: "union" }, input, below),
    input,
    read(pointer, reading) {
      const before = reading.faults.length;
      const found = chosen?.read(pointer, reading);
      if (chosen && found === undefined && reading.faults.length === before) {
        reading.faults.push({ pointer, detail: "needs a value" });
      }
      return found;
    },
  };
}

/**
 * The members of an object that have one possible value, such as its `type`.
 * @param {Shape} shape
 */
function tags({ parts }) {
  return [...properties(parts)].flatMap(([name, schema]) => {
    const [only, second] = shapeOf(schema).choices ?? [];
    return only && !second ? [{ name, ...only }] : [];
  });
}

/**
 * The tags that tell the server which variant was chosen, where the schema requires none. Any other
 * optional member with one possible value is a switch, and stays off.
 * @param {Shape} variant
 * @param {Shape[]} all
 */
function tagging(variant, all) {
  const [own, needed] = [tags(variant), required(variant.parts)];
  const rivals = all.filter((other) => other !== variant).map(({ parts }) => properties(parts));
  const telling = own.filter(({ name, value }) =>
    rivals.some((named) => {
      const schema = named.get(name);
      return schema && !canShow(shapeOf(schema), value);
    }),
  );
  const declared = member(variant.keywords.discriminator, "propertyName");
  // A variant that requires nothing would be sent as `{}`, which says nothing of the choice.
  const alone = own.filter(
    ({ name, value }) => name === declared || (needed.size === 0 && typeof value === "string"),
  );
  const chosen = telling.length > 0 ? telling : alone.slice(0, 1);
  const isTold = chosen.some(({ name }) => needed.has(name));
  return Object.fromEntries(isTold ? [] : chosen.map(({ name, value }) => [name, value]));
}

/**
 * A distinct name for each variant: the first way of naming them that tells them all apart.
 * @param {Shape[]} variants
 */
export function labels(variants) {
  /** @type {(shape: Shape) => string} */
  const kind = ({ kind, type, choices }) =>
    choices
      ?.slice(0, 4)
      .map((choice) => choice.label)
      .join(", ") ??
    WORDS.get(kind) ??
    (type || kind);
  /** @type {((shape: Shape) => Json | undefined)[]} */
  const ways = [
    (shape) => shape.keywords.title ?? shape.name ?? tags(shape)[0]?.label,
    (shape) =>
      tags(shape)
        .map((tag) => tag.label)
        .join(", "),
    (shape) => [...required(shape.parts)].join(", "),
  ];
  const named = ways.map((way) => variants.map((shape) => String(way(shape) || kind(shape))));
  const distinct = named.find((names) => new Set(names).size === names.length);
  return distinct ?? (named[0] ?? []).map((name, at) => `${at + 1}. ${name}`);
}

/**
 * How well a variant suits a value. Any that can show it gives it back unchanged.
 * @param {Shape} shape
 * @param {Json} value
 */
function likeness(shape, value) {
  if (!canShow(shape, value)) return -Infinity;
  if (shape.kind !== "object" || !isObject(value)) return shape.kind === "json" ? -0.5 : 0;
  const named = properties(shape.parts);
  const fits = Object.entries(value).map(([name, inner]) => {
    const schema = named.get(name);
    return schema && (inner === null || canShow(shapeOf(schema), inner)) ? 1 : -1;
  });
  const missing = [...required(shape.parts)].filter((name) => member(value, name) === undefined);
  return fits.reduce((sum, one) => sum + one, -missing.length);
}
