// Sets of JSON types, and what a text means where they are admitted.

import { type Json, isObject } from "../contract.js";
import { parseJson } from "../json.js";

export type Kinds = number;

export const NONE = 0;
export const NULL = 1;
export const BOOLEAN = 2;
export const INTEGER = 4;
export const FRACTION = 8;
export const NUMBER = INTEGER | FRACTION;
export const STRING = 16;
export const ARRAY = 32;
export const OBJECT = 64;
export const ANY = 127;

const NAMES = new Map<Json | undefined, Kinds>([
  ["null", NULL],
  ["boolean", BOOLEAN],
  ["integer", INTEGER],
  ["number", NUMBER],
  ["string", STRING],
  ["array", ARRAY],
  ["object", OBJECT],
]);

/** Whether `kinds` holds any of `other`. */
export function has(kinds: Kinds, other: Kinds): boolean {
  return (kinds & other) !== NONE;
}

export function union(sets: Kinds[]): Kinds {
  return sets.reduce((all, kinds) => all | kinds, NONE);
}

export function named(name: Json | undefined): Kinds {
  return NAMES.get(name) ?? ANY;
}

/** As a schema's `type` would list them. */
export function names(kinds: Kinds): string[] {
  const held = (set: Kinds) => (has(set, NUMBER) ? set === (kinds & NUMBER) : has(kinds, set));
  return [...NAMES].filter(([, set]) => held(set)).map(([name]) => name as string);
}

export function kindOf(value: Json): Kinds {
  if (typeof value === "bigint")
    return value >= -(2n ** 63n) && value < 2n ** 64n ? INTEGER : FRACTION;
  if (typeof value === "number") {
    return Number.isInteger(value) ? kindOf(BigInt(value)) : FRACTION;
  }
  if (typeof value === "string") return STRING;
  if (typeof value === "boolean") return BOOLEAN;
  if (value === null) return NULL;
  return isObject(value) ? OBJECT : ARRAY;
}

/**
 * The value that `text` stands for. Text that fits none of the types stays a string.
 *
 * Where `5` would be read as a number, `"5"` with its quotes is the string.
 */
export function readAs(kinds: Kinds, text: string): Json {
  if (!has(kinds, ~STRING)) return text;
  const value = parse(text);
  if (typeof value === "string") {
    return value.startsWith('"') || prefers(kinds, value) ? value : text;
  }
  return value !== undefined && prefers(kinds, text) ? value : text;
}

/** Whether the JSON that `text` holds is a better reading of it than a string. */
function prefers(kinds: Kinds, text: string): boolean {
  const value = parse(text);
  if (value === undefined || typeof value === "string") return false;
  // A server tells `3.0` and `-0` from `3` and `0` by their spelling.
  const decimal = has(kindOf(value), NUMBER) && /[.eE]|^-0$/.test(text);
  const kind = decimal ? FRACTION : kindOf(value);
  return has(kinds, kind === FRACTION && !has(kinds, STRING) ? NUMBER : kind);
}

function parse(text: string): Json | undefined {
  let value: Json;
  try {
    value = parseJson(text) as Json;
  } catch {
    return undefined;
  }
  if (typeof value === "number" && !Number.isFinite(value)) return undefined;
  return has(kindOf(value), ARRAY | OBJECT) || text.trim() === text ? value : undefined;
}
