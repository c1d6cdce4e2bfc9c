// Between a program's values and JSON's, with nothing changed on the way.

import { isObject, mapMembers } from "./contract.js";
import { mayBeRounded, represented } from "./json.js";
import { localReference } from "./local.js";
import { child, invalid } from "./problem.js";
import { Slot } from "./wire/slot.js";

/** @import { Fault } from "./api.js" */
/** @import { Contract, Descriptor, Json, Members } from "./contract.js" */
/** @import { Contents } from "./local.js" */

/** No server of opgen's takes more, and it ends the walk of a value that contains itself. */
const MAX_DEPTH = 128;
const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * A copy of an input as JSON. It refuses whatever `JSON.stringify` would alter or drop.
 * @param {unknown} input
 * @param {Slot} schema
 * @param {Contents} contents Gains the content of each file, whose reference takes its place.
 */
export function toInput(input, schema, contents) {
  /** @type {Fault[]} */
  const faults = [];
  /**
   * @param {unknown} given
   * @param {string} pointer
   * @param {Slot} slot
   * @param {number} depth
   * @returns {Json}
   */
  const copy = (given, pointer, slot, depth) => {
    if (depth > MAX_DEPTH) throw invalid([{ pointer, detail: "is nested too deeply" }]);
    const value = represented(referred(given, slot, contents));
    const detail = flaw(value, slot) ?? (value === null && given !== null ? NO_JSON : undefined);
    if (detail !== undefined) {
      faults.push({ pointer, detail });
      return null;
    }
    if (Array.isArray(value)) {
      return Array.from(value, (item, at) =>
        copy(item, child(pointer, at), slot.item(at), depth + 1),
      );
    }
    if (typeof value !== "object" || value === null) return /** @type {Json} */ (value);
    const stated = Object.entries(value).filter(([, inner]) => inner !== undefined);
    return mapMembers(Object.fromEntries(stated), (inner, name) =>
      copy(inner, child(pointer, name), slot.member(name), depth + 1),
    );
  };
  const members = copy(input ?? {}, "", schema, 0);
  if (faults.length > 0) throw invalid(faults);
  if (!isObject(members)) throw invalid([{ pointer: "", detail: 'is not of type "object"' }]);
  return members;
}

/**
 * A `Blob` as a reference, and a reference without its `content`, where the schema has a file.
 * @param {unknown} given
 * @param {Slot} slot
 * @param {Contents} contents
 */
function referred(given, slot, contents) {
  if (typeof given !== "object" || given === null) return given;
  const content = "content" in given ? given.content : given;
  if (!(content instanceof Blob) || !slot.isFile()) return given;
  const reference = content === given ? localReference(content) : { ...given, content: undefined };
  if ("id" in reference) contents.set(String(reference.id), content);
  return reference;
}

const NO_JSON = "is no JSON value";
const NO_UNICODE = "holds half of a surrogate pair, which is no Unicode text";

/**
 * @param {unknown} value
 * @param {Slot} slot
 */
function flaw(value, slot) {
  switch (typeof value) {
    case "boolean":
    case "bigint":
      return undefined;
    case "string":
      return LONE_SURROGATE.test(value) ? NO_UNICODE : undefined;
    case "number":
      if (!Number.isFinite(value)) return NO_JSON;
      return mayBeRounded(value) && !slot.isFloat()
        ? "is beyond 2^53, where a number may have been rounded: give it as a bigint"
        : undefined;
    case "object":
      if (value === null || Array.isArray(value)) return undefined;
      // A Map, a Set or a Promise has no members of its own to send.
      if (Object.prototype.toString.call(value) !== "[object Object]") return NO_JSON;
      return Object.keys(value).some((name) => LONE_SURROGATE.test(name)) ? NO_UNICODE : undefined;
    default:
      return NO_JSON;
  }
}

/**
 * A foreign server may send a body where the record has no output.
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Json} value
 */
export function output(contract, op, value) {
  if (op.outputSchema === undefined) return undefined;
  return typed(value, new Slot(contract.definitions, op.outputSchema));
}

/**
 * An answer as its type describes it: a float is a `number`, however it was written.
 * @param {Json} value
 * @param {Slot} slot
 * @returns {Json}
 */
export function typed(value, slot) {
  if (typeof value === "bigint") return slot.isFloat() ? Number(value) : value;
  if (Array.isArray(value)) return value.map((item, at) => typed(item, slot.item(at)));
  if (!isObject(value)) return value;
  return mapMembers(value, (inner, name) => typed(inner, slot.member(name)));
}
