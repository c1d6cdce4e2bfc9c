// Any text as one word of a shell, or as a literal of JSON or JavaScript. What is copied is what is
// seen: a character that shows as nothing is escaped.

import { pretty } from "../show/json.js";
import { UNSEEN, escaped } from "../show/value.js";

/** @import { Json } from "../sdk/contract.js" */

const HIDDEN = new RegExp(UNSEEN, "gu");

/** @param {string} text */
export function word(text) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  // A terminal takes a pasted tab or line break for a key.
  if (!UNSEEN.test(text) && !/[\n\t]/.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  /** @param {string} sign */
  const bytes = (sign) =>
    Array.from(
      new TextEncoder().encode(sign),
      (byte) => `\\x${byte.toString(16).padStart(2, "0")}`,
    ).join("");
  return `$'${text.replace(/[\p{Cc}\p{Cf}'\\!]/gu, bytes)}'`;
}

/**
 * A command, with each group of its words on a line.
 * @param {(string | false | undefined)[]} lines
 */
export function command(lines) {
  return lines.filter(Boolean).join(" \\\n  ");
}

/** @param {string} json */
export function visible(json) {
  return json.replace(HIDDEN, escaped);
}

/**
 * @param {Json} value
 * @param {(value: Json) => string | undefined} [special] The code for a value that is no literal.
 */
export function javascript(value, special) {
  /** @param {Json} inner */
  const whole = (inner) => (typeof inner === "bigint" ? `${inner}n` : special?.(inner));
  return visible(pretty(value, "", { name, whole }));
}

/** @param {string} text */
function name(text) {
  // Written any other way, this one would set the prototype.
  if (text === "__proto__") return '["__proto__"]';
  return /^[A-Za-z_$][\w$]*$/.test(text) ? text : JSON.stringify(text);
}
