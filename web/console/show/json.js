// JSON for people to read, with every digit of every integer.

import { stringifyJson } from "../sdk/json.js";

/** @import { Json } from "../sdk/contract.js" */

/**
 * @param {Json} value
 * @returns {string}
 */
export function pretty(value, indent = "") {
  if (typeof value !== "object" || value === null) return stringifyJson(value);
  const inner = `${indent}  `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const lines = Array.isArray(value)
    ? value.map((item) => pretty(item, inner))
    : Object.entries(value).map(
        ([name, item]) => `${JSON.stringify(name)}: ${pretty(item, inner)}`,
      );
  if (lines.length === 0) return `${open}${close}`;
  return `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}
