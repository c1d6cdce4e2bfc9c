// Values in the spellings of other APIs, which a field's `style` chooses.

import { isObject } from "../contract.js";
import { stringifyJson } from "../json.js";
import { escape, plain } from "./text.js";

/** @import { Json, Wire } from "../contract.js" */

/** @typedef {[key: string, escaped: string]} Pair */

const SEPARATORS = new Map([
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["tabDelimited", "\t"],
]);

/**
 * Nothing if a part would be read as another: it holds the separator, or a header would trim it.
 * @param {Wire} wire
 * @param {Json} value
 * @returns {Pair[] | undefined}
 */
export function styled({ in: place, name, style = "plain", explode }, value) {
  const escaped = (/** @type {string} */ text) => (place === "header" ? text : escape(text));
  const spelt = (/** @type {Json} */ part) => escaped(plain(part));
  if (style === "json") return [[name, escaped(stringifyJson(value))]];
  if (style === "deepObject") return bracketed(name, value);
  if (typeof value !== "object" || value === null) return [[name, spelt(value)]];

  const explodes = explode !== false && style === "plain";
  if (explodes && (place === "query" || place === "body")) {
    /** @type {(key: string, inner: Json) => Pair[]} */
    const repeated = (key, inner) =>
      (Array.isArray(inner) ? inner : [inner]).map((item) => [key, spelt(item)]);
    if (!isObject(value)) return repeated(name, value);
    return Object.entries(value).flatMap(([key, inner]) =>
      inner === null ? [] : repeated(key, inner),
    );
  }
  const parts = isObject(value)
    ? Object.entries(value).flatMap(([key, inner]) =>
        explodes ? [`${escaped(key)}=${spelt(inner)}`] : [escaped(key), spelt(inner)],
      )
    : value.map(spelt);
  const own = SEPARATORS.get(style);
  const separator = own === undefined ? "," : escaped(own);
  const isTrimmed = (/** @type {string} */ part) =>
    place === "header" && /^[ \t]|[ \t]$/.test(part);
  return parts.some((part) => part.includes(separator) || isTrimmed(part))
    ? undefined
    : [[name, parts.join(separator)]];
}

/**
 * Nothing if a member's name has a bracket.
 * @param {string} key
 * @param {Json} value
 * @returns {Pair[] | undefined}
 */
function bracketed(key, value) {
  if (value === null) return [];
  if (typeof value !== "object") return [[key, escape(plain(value))]];
  const below = Object.entries(value).map(([step, part]) =>
    /[[\]]/.test(step) ? undefined : bracketed(`${key}[${step}]`, part),
  );
  return below.every((pairs) => pairs !== undefined) ? below.flat() : undefined;
}
