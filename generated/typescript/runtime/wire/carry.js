// What REST can't carry, so that every interface drops or refuses the same values.

import { isObject, own } from "../contract.js";
import { child } from "../problem.js";
import { isPairs } from "./media.js";
import { parameters } from "./routes.js";
import { joined, plain, plainItems } from "./text.js";

/** @import { Fault } from "../api.js" */
/** @import { Json, Members, Place, Rest } from "../contract.js" */

/** @param {Rest} rest */
export function hasBody(rest) {
  return Object.values(rest.fields).some((wire) => wire.in === "body");
}

/**
 * Where the members of an input go that are none of its fields.
 * @param {Rest} rest
 */
export function placeOfExtras(rest) {
  const bodiless = ["GET", "HEAD", "DELETE"].includes(rest.method) && !hasBody(rest);
  return bodiless || rest.body !== undefined ? "query" : "body";
}

/**
 * The input without the values that mean absent outside a JSON body.
 * @param {Rest} rest
 * @param {Members} input
 */
export function carried(rest, input) {
  const extras = placeOfExtras(rest);
  const entries = Object.entries(input).flatMap(
    /** @returns {[string, Json][]} */ ([field, value]) => {
      if (isPairs(rest.encoding) && field === rest.body && isObject(value)) {
        const members = Object.entries(value);
        value = Object.fromEntries(
          members.filter(([, inner]) => !meansAbsent(rest, "body", inner)),
        );
      }
      const wire = own(rest.fields, field);
      const isAbsent =
        wire?.style === "json" ? value === null : meansAbsent(rest, wire?.in ?? extras, value);
      return isAbsent ? [] : [[field, value]];
    },
  );
  return Object.fromEntries(entries);
}

/**
 * @param {Rest} rest
 * @param {Place} place
 * @param {Json} value
 */
function meansAbsent(rest, place, value) {
  if (place === "body" && rest.encoding === "json") return false;
  if (isObject(value)) {
    return Object.keys(value).length === 0 && (place === "query" || place === "body");
  }
  return value === null || (Array.isArray(value) && value.length === 0);
}

/**
 * The values that can't travel where their fields do.
 * @param {Rest} rest
 * @param {Members} input
 */
export function uncarried(rest, input) {
  return Object.entries(rest.fields).flatMap(([field, wire]) => {
    const value = own(input, field);
    if (value === undefined || (wire.in !== "path" && wire.in !== "header")) return [];
    const detail =
      wire.in === "path"
        ? pathFault(rest, wire.name, value)
        : headerFault(wire.style ? joined(value) : value);
    return detail === undefined ? [] : [{ pointer: child("", field), detail }];
  });
}

/**
 * @param {Rest} rest
 * @param {string} name
 * @param {Json} value
 */
function pathFault(rest, name, value) {
  const vanishes = (/** @type {string} */ segment) => ["", ".", ".."].includes(segment);
  const text = joined(value);
  if (vanishes(text)) return "is part of a URL's path, so it can't be empty, `.` or `..`";
  const spans = parameters(rest.path).some((found) => found.name === name && found.spans);
  return spans && text.split("/").some(vanishes)
    ? "is part of a URL's path, so no segment of it can be empty, `.` or `..`"
    : undefined;
}

/** @param {string} text */
export function hasControl(text) {
  return /[^ -~\u0080-\uffff]/.test(text);
}

/** @param {Json} value */
function headerFault(value) {
  const items = plainItems(value);
  for (const text of (items ?? [value]).map(plain)) {
    if (items && text.includes(",")) return "travels in a header, so its items can't hold a comma";
    if (hasControl(text)) return "travels in a header, so it can't hold a control character";
    if (text.startsWith(" ") || text.endsWith(" ")) {
      return "travels in a header, so it can't start or end with a space";
    }
  }
  return undefined;
}
