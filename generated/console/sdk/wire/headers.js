// The headers whose values have a syntax of their own: cookies, file names and links.

import { escape, escapeBytes, unescape } from "./text.js";

/**
 * The text's UTF-8 with a character for each byte, which is how both transports take a header.
 * @param {string} text
 */
export function toHeader(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

/** @param {string} line */
export function fromHeader(line) {
  return new TextDecoder().decode(Uint8Array.from(line, (character) => character.charCodeAt(0)));
}

/**
 * Escapes only what a cookie can't hold, since many servers undo no escape.
 * @param {string} text
 */
export function cookieValue(text) {
  return text.replace(/[^!-~]|[",;\\]/gu, escapeBytes);
}

/**
 * Takes back the escapes of the signs that tokens have, for the same reason.
 * @param {string} escaped
 */
export function inCookie(escaped) {
  return escaped.replace(/%(3D|2B|2F|3A|40|7C)/g, (code) => decodeURIComponent(code));
}

/**
 * The value that the lines of `Set-Cookie` give a cookie.
 * @param {string[]} lines
 * @param {string} name
 */
export function setCookie(lines, name) {
  const value = valueIn(
    lines.map((line) => line.split(";")[0] ?? "").reverse(),
    (key) => key === name,
  );
  return value === undefined ? undefined : unescape(value.replace(/^"+|"+$/g, ""));
}

/**
 * A `Content-Disposition` that names a file.
 * @param {string} label
 */
export function attachment(label) {
  return `attachment; filename*=UTF-8''${escape(label).replaceAll("~", "%7E")}`;
}

/** @param {string} disposition */
export function fileName(disposition) {
  const extended = /^[^']*'[^']*'(.*)/.exec(parameterOf(disposition, "filename*") ?? "")?.[1];
  const plain = parameterOf(disposition, "filename")?.replace(/^"(.*)"$/, "$1");
  return (extended && unescape(extended)) || plain?.replaceAll('\\"', '"');
}

/**
 * The target of the link whose relation is `next`.
 * @param {string[]} lines
 */
export function nextLink(lines) {
  for (const link of lines.flatMap((line) => split(line, ","))) {
    const [, target, parameters = ""] = /^<([^>]*)>(.*)/.exec(link.trim()) ?? [];
    const relations = parameterOf(parameters, "rel")?.replaceAll('"', "").toLowerCase();
    if (relations?.split(" ").includes("next")) return target;
  }
  return undefined;
}

/**
 * @param {string} text
 * @param {string} name In lower case.
 */
function parameterOf(text, name) {
  return valueIn(split(text, ";"), (key) => key.toLowerCase() === name);
}

/**
 * @param {string[]} pairs
 * @param {(key: string) => boolean} isWanted
 */
function valueIn(pairs, isWanted) {
  for (const pair of pairs) {
    const at = pair.indexOf("=");
    if (at >= 0 && isWanted(pair.slice(0, at).trim())) return pair.slice(at + 1).trim();
  }
  return undefined;
}

/**
 * Splits where the separator is neither in quotes nor in angle brackets.
 * @param {string} text
 * @param {"," | ";"} separator
 * @returns {string[]}
 */
function split(text, separator) {
  return text.match(new RegExp(`("(\\\\.|[^"])*"?|<[^>]*>?|[^${separator}])+`, "g")) ?? [];
}
