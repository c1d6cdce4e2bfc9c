// Values as the texts of a path, a query, a form or a header.

import type { Json } from "../contract.js";
import { same, stringifyJson } from "../json.js";
import { ARRAY, type Kinds, NONE, NULL, OBJECT, STRING, has, kindOf, readAs } from "./kinds.js";
import type { Slot } from "./slot.js";

/**
 * Where a text stands. A list in a query or a form is `repeated`, or `joined` with
 * `explode: false`; a `member` is a `key[member]` there.
 */
export type Style = "path" | "header" | "repeated" | "joined" | "member";

function joins(style: Style): boolean {
  return style === "path" || style === "header" || style === "joined";
}

/** Each byte of the text as an escape. */
export function escapeBytes(text: string): string {
  const bytes = Array.from(new TextEncoder().encode(text));
  return bytes.map((byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
}

export function escape(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, escapeBytes);
}

/** A string as itself, anything else as JSON. */
export function plain(value: Json): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

/** The items of a list that has a plain text form: none of them is a list or an object. */
export function plainItems(value: Json): Json[] | undefined {
  const nested = (item: Json) => has(kindOf(item), ARRAY | OBJECT);
  return Array.isArray(value) && !value.some(nested) ? value : undefined;
}

/** The escaped texts that are read back as `value`: several only for a repeated key. */
export function spell(slot: Slot, style: Style, value: Json): string[] | undefined {
  const escaped = (text: string) => (style === "header" ? text : escape(text));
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

/** The value of the texts that came under one name, still escaped. */
export function read(slot: Slot, style: Style, raws: string[]): Json {
  const unescaped = (raw: string) =>
    style === "header" ? raw.replace(/^[ \t]+|[ \t]+$/g, "") : decodeURIComponent(raw);
  const kinds = slot.kinds();
  const [first, second] = raws;
  if (first !== undefined && second === undefined) {
    const value = readWhole(slot, kinds, style, unescaped(first));
    if (value !== undefined) return value;
  }
  const splits = joins(style) && has(kinds, ARRAY);
  const items: Json[] = [];
  const next = () => slot.item(items.length).kinds();
  for (const piece of raws.flatMap((raw) => (splits ? raw.split(",") : [raw]))) {
    const text = unescaped(piece);
    // Many clients escape the separator too. Only in a string can a comma be data.
    const texts = splits && !has(next(), STRING | ARRAY | OBJECT) ? text.split(",") : [text];
    for (const one of texts) items.push(readAs(next(), one));
  }
  return items;
}

/** What a lone text means as the whole value; nothing if it holds a list's items instead. */
function readWhole(slot: Slot, kinds: Kinds, style: Style, text: string): Json | undefined {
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
