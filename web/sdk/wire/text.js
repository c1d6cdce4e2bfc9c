// Values as the texts of a path, a query, a form or a header.

import { same, stringifyJson } from "../json.js";
import { ARRAY, NONE, NULL, OBJECT, STRING, has, kindOf, readAs } from "./kinds.js";

/** @import { Json } from "../contract.js" */
/** @import { Kinds } from "./kinds.js" */
/** @import { Slot } from "./slot.js" */

/**
 * Where a text stands. A list in a query or a form is `repeated`, or `joined` with
 * `explode: false`; a `member` is a `key[member]` there.
 * @typedef {"path" | "header" | "repeated" | "joined" | "member"} Style
 */

/** @param {Style} style */
function joins(style) {
  return style === "path" || style === "header" || style === "joined";
}

/**
 * Each byte of the text as an escape.
 * @param {string} text
 */
export function escapeBytes(text) {
  const bytes = Array.from(new TextEncoder().encode(text));
  return bytes.map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
}

/** @param {string} text */
export function escape(text) {
  return encodeURIComponent(text).replace(/[!'()*]/g, escapeBytes);
}

/**
 * A `%` that starts no escape stands for itself. Nothing if the escapes are not UTF-8.
 * @param {string} text
 */
export function unescape(text) {
  try {
    return text.replace(/(%[0-9a-f]{2})+/gi, (codes) => decodeURIComponent(codes));
  } catch {
    return undefined;
  }
}

/**
 * A string as itself, anything else as JSON.
 * @param {Json} value
 */
export function plain(value) {
  return typeof value === "string" ? value : stringifyJson(value);
}

/**
 * The items of a list that has a plain text form: none of them is a list or an object.
 * @param {Json} value
 * @returns {Json[] | undefined}
 */
export function plainItems(value) {
  const nested = (/** @type {Json} */ item) => has(kindOf(item), ARRAY | OBJECT);
  return Array.isArray(value) && !value.some(nested) ? value : undefined;
}

/**
 * A value as one unescaped text, a plain list joined by commas.
 * @param {Json} value
 */
export function joined(value) {
  return plainItems(value)?.map(plain).join(",") ?? plain(value);
}

/**
 * The escaped texts that are read back as `value`: several only for a repeated key.
 * @param {Slot} slot
 * @param {Style} style
 * @param {Json} value
 */
export function spell(slot, style, value) {
  const escaped = (/** @type {string} */ text) => (style === "header" ? text : escape(text));
  const items = style === "member" ? undefined : plainItems(value);
  let texts = items?.map((item, at) => {
    const readBack = same(readAs(slot.item(at).kinds(), plain(item)), item);
    return escaped(readBack ? plain(item) : stringifyJson(item));
  }) ?? [escaped(plain(value))];
  if (joins(style)) texts = [texts.join(",")];
  // Where no value is admitted, the server refuses whatever it reads.
  if (same(read(slot, style, texts), value) || slot.kinds() === NONE) return texts;
  texts = [escaped(stringifyJson(value))];
  return same(read(slot, style, texts), value) ? texts : undefined;
}

/**
 * The value of the texts that came under one name, still escaped.
 * @param {Slot} slot
 * @param {Style} style
 * @param {string[]} raws
 * @returns {Json}
 */
export function read(slot, style, raws) {
  const unescaped = (/** @type {string} */ raw) =>
    style === "header" ? raw.replace(/^[ \t]+|[ \t]+$/g, "") : decodeURIComponent(raw);
  const kinds = slot.kinds();
  const [first, second] = raws;
  if (first !== undefined && second === undefined) {
    const value = readWhole(slot, kinds, style, unescaped(first));
    if (value !== undefined) return value;
  }
  const splits = joins(style) && has(kinds, ARRAY);
  /** @type {Json[]} */
  const items = [];
  const next = () => slot.item(items.length).kinds();
  for (const piece of raws.flatMap((raw) => (splits ? raw.split(",") : [raw]))) {
    const text = unescaped(piece);
    // Many clients escape the separator too. Only in a string can a comma be data.
    const texts = splits && !has(next(), STRING | ARRAY | OBJECT) ? text.split(",") : [text];
    for (const one of texts) items.push(readAs(next(), one));
  }
  return items;
}

/**
 * What a lone text means as the whole value; nothing if it holds a list's items instead.
 * @param {Slot} slot
 * @param {Kinds} kinds
 * @param {Style} style
 * @param {string} text
 */
function readWhole(slot, kinds, style, text) {
  const isField = style !== "member";
  const items = has(kinds, ARRAY) ? slot.item(0).kinds() : NONE;
  // A field says null by being absent, so the word stays free for its strings.
  if (isField && has(kinds | items, STRING)) kinds &= ~NULL;
  const holdsStrings = has(items, STRING) && !has(items, ARRAY | OBJECT);
  if (isField && kinds === ARRAY && holdsStrings) return undefined;
  const value = readAs(kinds, text);
  const isItem = typeof value === "string" && has(kinds, ARRAY) && !has(kinds, STRING);
  return isItem ? undefined : value;
}
