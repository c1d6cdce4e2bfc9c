// A schema's type and limits in words, for a form's labels and for the reference.

import { stringifyJson } from "../sdk/json.js";

/** @import { Json, Members } from "../sdk/contract.js" */
/** @import { Shape } from "./shape.js" */

const KINDS = { string: "text", array: "list", map: "map", file: "file", json: "JSON" };

/** @param {Shape} shape */
export function kindOf({ kind, type, keywords }) {
  if (keywords.format) return String(keywords.format);
  if (kind === "union") return "one of several kinds";
  if (kind === "choice") return type === "string" ? "text" : type || "one of these";
  return kind === "number" || kind === "object" ? String(type) : KINDS[kind];
}

/**
 * Those of every part, since all of them apply.
 * @param {Shape} shape
 */
export function limits({ parts }) {
  return [...new Set(parts.flatMap(limitsIn).flatMap((one) => (one ? [one] : [])))];
}

/** @param {Members} part */
function limitsIn(part) {
  /** @type {(words: string, value: Json | undefined) => string | false} */
  const said = (words, value) => value !== undefined && `${words} ${stringifyJson(value)}`;
  return [
    range(part.minimum, part.maximum),
    said("more than", part.exclusiveMinimum),
    said("less than", part.exclusiveMaximum),
    said("a multiple of", part.multipleOf),
    range(part.minLength || undefined, part.maxLength, " characters"),
    range(part.minItems || undefined, part.maxItems, " items"),
    part.uniqueItems === true && "no item twice",
    range(part.minProperties || undefined, part.maxProperties, " members"),
    typeof part.pattern === "string" && `matches ${part.pattern}`,
    part.deprecated === true && "deprecated",
  ];
}

/** @type {(low: Json | undefined, high: Json | undefined, unit?: string) => string | false} */
function range(low, high, unit = "") {
  const [from, to] = [low, high].map((n) => (n === undefined ? undefined : stringifyJson(n)));
  if (from && to) return `${from} to ${to}${unit}`;
  const noun = (to ?? from) === "1" ? unit.replace(/s$/, "") : unit;
  return to ? `at most ${to}${noun}` : from !== undefined && `at least ${from}${noun}`;
}
