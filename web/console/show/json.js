// JSON for people to read, with every digit of every integer.

import { stringifyJson } from "../sdk/json.js";

/** @import { Json } from "../sdk/contract.js" */

/** @type {{ name: (text: string) => string, whole: (value: Json) => string | undefined }} */
const AS_JSON = { name: (text) => JSON.stringify(text), whole: () => undefined };

/**
 * @param {Json} value
 * @returns {string}
 */
export function pretty(value, indent = "", spell = AS_JSON) {
  const whole = spell.whole(value);
  if (whole !== undefined) return whole;
  if (typeof value !== "object" || value === null) return stringifyJson(value);
  const inner = `${indent}  `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const lines = Array.isArray(value)
    ? value.map((item) => pretty(item, inner, spell))
    : Object.entries(value).map(
        ([name, item]) => `${spell.name(name)}: ${pretty(item, inner, spell)}`,
      );
  if (lines.length === 0) return `${open}${close}`;
  return `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}
