// From the parts of a success back to the output.

import { isObject } from "../contract.js";
import { setCookie } from "./headers.js";
import { ARRAY, STRING, has, readAs } from "./kinds.js";
import { covers, responseTypes } from "./media.js";
import { escape, read } from "./text.js";

/** @import { Form, Json, Outlet, Rest } from "../contract.js" */
/** @import { Slot } from "./slot.js" */

/** @typedef {{ status: number, lines: (header: string) => string[] }} Head */

/**
 * A foreign server may give a 2xx that no record lists.
 * @param {Rest} rest
 * @param {number} status
 */
export function isSuccess({ responses = [] }, status) {
  return (status >= 200 && status < 300) || responses.some((form) => form.status === status);
}

/**
 * Which of the binding's `responses` a success is: by its status, then by its media type.
 * @param {Rest} rest
 * @param {number} status
 * @param {string} mediaType
 */
export function formOf({ responses = [] }, status, mediaType) {
  const distance = (/** @type {Form} */ form) => {
    const ranges = responseTypes(form).filter((range) => covers(range, mediaType));
    const vagueness = Math.min(9, ...ranges.map((range) => range.split("*").length));
    return Number(form.status !== status) * 100 + Number(form.status >= 300) * 10 + vagueness;
  };
  return [...responses].sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * What a text stands for that is a whole body. A string is the very text.
 * @param {Slot} schema The output's.
 * @param {Form} form
 * @param {string} text
 */
export function readText(schema, form, text) {
  const kinds = (form.body === undefined ? schema : schema.member(form.body)).kinds();
  return has(kinds, STRING) ? text : readAs(kinds, text.trim());
}

/**
 * The output of a success: its body, with the fields that came beside it.
 * @param {Rest} rest
 * @param {Slot} schema
 * @param {Form | undefined} form
 * @param {Head} head
 * @param {Json | undefined} body
 * @returns {Json}
 */
export function assemble(rest, schema, form, head, body) {
  /** @type {[string, Outlet][]} */
  const repeated = Object.entries(rest.responseHeaders ?? {}).map(([field, name]) => [
    field,
    { in: "header", name },
  ]);
  let output = inPlace(rest, form, body);
  for (const [field, outlet] of [...repeated, ...Object.entries(rest.responseFields ?? {})]) {
    const value = beside(schema.member(field), outlet, head);
    /** @type {Json} */
    const members = output ?? {};
    if (value !== undefined && isObject(members) && !Object.hasOwn(members, field)) {
      output = { ...members, [field]: value };
    }
  }
  return output;
}

/**
 * @param {Rest} rest
 * @param {Form | undefined} form
 * @param {Json | undefined} body
 * @returns {Json}
 */
function inPlace({ responseFields = {}, responses = [] }, form, body) {
  const hasFields = Object.keys(responseFields).length > 0;
  if (body === undefined) {
    return hasFields || responses.some((one) => one.body !== undefined) ? {} : null;
  }
  if (form?.body !== undefined) return { [form.body]: body };
  return !hasFields || isObject(body) || (form && form.encoding !== "none") ? body : {};
}

/**
 * @param {Slot} slot
 * @param {Outlet} outlet
 * @param {Head} head
 */
function beside(slot, { in: place, name }, head) {
  if (place === "status") return head.status;
  if (place === "cookie") {
    const text = setCookie(head.lines("set-cookie"), name);
    return text === undefined ? undefined : read(slot, "member", [escape(text)]);
  }
  const lines = head.lines(name);
  if (lines.length === 0) return undefined;
  if (!has(slot.kinds(), ARRAY)) return read(slot, "header", [lines.join(", ")]);
  return name.toLowerCase() === "set-cookie" ? lines : read(slot, "header", lines);
}
