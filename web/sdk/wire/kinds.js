// Sets of JSON types, and what a text means where they are admitted.

import { isObject } from "../contract.js";
import { parseJson } from "../json.js";

/** @import { Json } from "../contract.js" */

/** @typedef {number} Kinds */

export const NONE = 0;
export const NULL = 1;
export const BOOLEAN = 2;
export const INTEGER = 4;
export const FRACTION = 8;
export const NUMBER = INTEGER | FRACTION;
export const STRING = 16;
export const ARRAY = 32;
export const OBJECT = 64;
export const ANY = 127;

/** @type {Map<Json | undefined, Kinds>} */
const NAMES = new Map([
  ["null", NULL],
  ["boolean", BOOLEAN],
  ["integer", INTEGER],
  ["number", NUMBER],
  ["string", STRING],
  ["array", ARRAY],
  ["object", OBJECT],
]);

/**
 * Whether `kinds` holds any of `other`.
 * @param {Kinds} kinds
 * @param {Kinds} other
 */
export function has(kinds, other) {
  return (kinds & other) !== NONE;
}

/** @param {Kinds[]} sets */
export function union(sets) {
  return sets.reduce((all, kinds) => all | kinds, NONE);
}

/** @param {Json | undefined} name */
export function named(name) {
  return NAMES.get(name) ?? ANY;
}

/**
 * As a schema's `type` would list them.
 * @param {Kinds} kinds
 */
export function names(kinds) {
  /** @param {Kinds} set */
  const held = (set) => (has(set, NUMBER) ? set === (kinds & NUMBER) : has(kinds, set));
  return [...NAMES].filter(([, set]) => held(set)).map(([name]) => /** @type {string} */ (name));
}

/**
 * @param {Json} value
 * @returns {Kinds}
 */
export function kindOf(value) {
  if (typeof value === "bigint")
    return value >= -(2n ** 63n) && value < 2n ** 64n ? INTEGER : FRACTION;
  if (typeof value === "number") {
    return Number.isInteger(value) ? kindOf(BigInt(value)) : FRACTION;
  }
  if (typeof value === "string") return STRING;
  if (typeof value === "boolean") return BOOLEAN;
  if (value === null) return NULL;
  return isObject(value) ? OBJECT : ARRAY;
}

/**
 * The value that `text` stands for. Text that fits none of the types stays a string.
 *
 * Where `5` would be read as a number, `"5"` with its quotes is the string.
 * @param {Kinds} kinds
 * @param {string} text
 * @returns {Json}
 */
export function readAs(kinds, text) {
  if (!has(kinds, ~STRING)) return text;
  const value = parse(text);
  if (typeof value === "string") {
    return value.startsWith('"') || prefers(kinds, value) ? value : text;
  }
  return value !== undefined && prefers(kinds, text) ? value : text;
}

/**
 * Whether the JSON that `text` holds is a better reading of it than a string.
 * @param {Kinds} kinds
 * @param {string} text
 */
function prefers(kinds, text) {
  const value = parse(text);
  if (value === undefined || typeof value === "string") return false;
  // A server tells `3.0` and `-0` from `3` and `0` by their spelling.
  const decimal = has(kindOf(value), NUMBER) && /[.eE]|^-0$/.test(text);
  const kind = decimal ? FRACTION : kindOf(value);
  return has(kinds, kind === FRACTION && !has(kinds, STRING) ? NUMBER : kind);
}

/** @param {string} text */
function parse(text) {
  /** @type {Json} */
  let value;
  try {
    value = /** @type {Json} */ (parseJson(text));
  } catch {
    return undefined;
  }
  if (typeof value === "number" && !Number.isFinite(value)) return undefined;
  return has(kindOf(value), ARRAY | OBJECT) || text.trim() === text ? value : undefined;
}
