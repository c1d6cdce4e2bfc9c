// JSON text in which a whole number keeps every digit: one beyond 2^53 is a `bigint`.

import { isObject, mapMembers, own } from "./contract.js";

/** @import { Json } from "./contract.js" */

const MAY_BE_WIDE = /\d{16}|\d[eE]/;
const TOKENS = /\\.|"|-?\d[\d.eE+-]*/g;

/**
 * Whether a number is whole, fits 64 bits, and is one that its neighbours are rounded to.
 * @param {number} value
 */
export function mayBeRounded(value) {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64;
}

/**
 * Like `JSON.parse`, but an integer that a `number` can't be trusted with is a `bigint`.
 * @param {string} text
 */
export function parseJson(text) {
  const value = /** @type {Json} */ (JSON.parse(text));
  if (!MAY_BE_WIDE.test(text)) return value;
  // Node 20 shows a reviver no source text, so a second reading has each number as a string.
  const quoted = mapNumbers(text, (written) => `"${written}"`);
  return exact(value, /** @type {Json} */ (JSON.parse(quoted)));
}

/**
 * @param {string} text Valid JSON.
 * @param {(written: string) => string} change
 */
export function mapNumbers(text, change) {
  let inString = false;
  return text.replace(TOKENS, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : change(token);
  });
}

/**
 * @param {Json} value
 * @param {Json | undefined} written
 * @returns {Json}
 */
function exact(value, written) {
  if (typeof value === "number" && typeof written === "string") {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (/^-?\d+$/.test(written)) return BigInt(written);
    return (mayBeRounded(value) ? whole(written) : undefined) ?? value;
  }
  if (Array.isArray(value) && Array.isArray(written)) {
    return value.map((item, at) => exact(item, written[at]));
  }
  if (isObject(value) && isObject(written)) {
    return mapMembers(value, (inner, name) => exact(inner, own(written, name)));
  }
  return value;
}

/**
 * The integer that a decimal such as `1e18` or `9007199254740993.0` is, if it is one.
 * @param {string} written
 */
function whole(written) {
  const [mantissa = "", exponent = "0"] = written.split(/e/i);
  const [before = "", after = ""] = mantissa.split(".");
  const digits = BigInt(before + after);
  const shift = Number(exponent) - after.length;
  const scale = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * scale;
  return digits % scale === 0n ? digits / scale : undefined;
}

/**
 * Like `JSON.stringify`, but a `bigint` is written as its digits.
 * @param {unknown} value
 * @returns {string}
 */
export function stringifyJson(value) {
  return write(value) ?? "null";
}

/**
 * @param {unknown} given
 * @returns {string | undefined}
 */
function write(given) {
  const value = represented(given);
  if (typeof value === "bigint") return value.toString();
  if (Array.isArray(value)) return `[${Array.from(value, stringifyJson).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).flatMap(([name, inner]) => {
    const text = write(inner);
    return text === undefined ? [] : [`${JSON.stringify(name)}:${text}`];
  });
  return `{${members.join(",")}}`;
}

/**
 * What an object with a `toJSON`, such as a `Date`, stands for.
 * @param {unknown} value
 */
export function represented(value) {
  const has = typeof value === "object" && value !== null && "toJSON" in value;
  return has && typeof value.toJSON === "function"
    ? /** @type {() => unknown} */ (value.toJSON)()
    : value;
}

/**
 * Equality of JSON values: `5n` is `5`, and the order of members is nothing.
 * @param {Json | undefined} a
 * @param {Json | undefined} b
 * @returns {boolean}
 */
export function same(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, at) => same(item, b[at]));
  }
  if (isObject(a) && isObject(b)) {
    const names = Object.keys(a);
    const alike = (/** @type {string} */ name) => same(a[name], own(b, name));
    return names.length === Object.keys(b).length && names.every(alike);
  }
  /** @param {unknown} value */
  const numeric = (value) => typeof value === "number" || typeof value === "bigint";
  return a === b || (numeric(a) && numeric(b) && stringifyJson(a) === stringifyJson(b));
}
