// Reads a JSON Schema as the one kind of control that suits it. It validates nothing: the server does.

import { contract } from "../contract.js";
import { brought, isObject, list, member, target } from "../sdk/contract.js";
import { same, stringifyJson } from "../sdk/json.js";

/** @import { Json, Members } from "../sdk/contract.js" */

/** @typedef {{ value: Json, label: string }} Choice */

/**
 * @typedef {object} Shape
 * @property {"string" | "number" | "choice" | "object" | "map" | "array" | "union" | "file" | "json"} kind
 * @property {boolean} nullable
 * @property {Members} keywords Each keyword as the outermost schema with it states it.
 * @property {Members[]} parts The schemas that all apply, found through `$ref` and `allOf`.
 * @property {string} [name] The definition that it refers to.
 * @property {string} [type]
 * @property {Choice[]} [choices]
 * @property {Shape[]} [variants]
 */

/** Unions within unions beyond this are edited as JSON. */
const DEEPEST_UNION = 4;

/**
 * @param {Json} schema
 * @returns {Shape}
 */
export function shapeOf(schema, depth = 0) {
  const { parts, names } = gather(schema);
  const keywords = Object.assign({}, ...parts.toReversed());
  const types = common(parts.flatMap((part) => (part.type ? [typesIn(part.type)] : [])));
  const values = common(parts.flatMap(valuesIn));
  const nullable = (types?.includes("null") ?? true) && (values?.includes(null) ?? true);
  const base = { nullable, keywords, parts, name: names[0] };

  if (names.includes("ops.Artifact")) return { ...base, kind: "file" };
  const union = alternatives(parts, types);
  if (union && depth < DEEPEST_UNION) {
    const variants = union.map((one) => shapeOf(one, depth + 1));
    return unite(base, variants);
  }
  const real = types?.filter((one) => one !== "null");
  const type = real?.includes("number") ? "number" : (real?.[0] ?? implied(keywords));
  const listed =
    values ?? (type === "boolean" ? [true, false] : real?.length === 0 ? [] : undefined);
  if (listed) {
    // Quotes tell "1" from 1.
    const spell = listed.every((value) => value === null || typeof value === "string")
      ? spelt
      : stringifyJson;
    const choices = listed
      .filter((value) => value !== null)
      .map((value) => ({ value, label: spell(value) }));
    return { ...base, kind: "choice", type: String(type ?? ""), choices };
  }
  const shape = { ...base, type: String(type ?? "") };
  if (union) return { ...shape, kind: "json" };
  if (type === "string") return { ...shape, kind: "string" };
  if (type === "number" || type === "integer") return { ...shape, kind: "number" };
  if (type === "array" && !keywords.prefixItems) return { ...shape, kind: "array" };
  if (type === "object" && properties(parts).size > 0) return { ...shape, kind: "object" };
  if (type === "object" && isObject(extras(parts))) return { ...shape, kind: "map" };
  return { ...shape, kind: "json" };
}

/** @param {Json} schema */
export function gather(schema) {
  /** @type {Members[]} */
  const parts = [];
  /** @type {string[]} */
  const names = [];
  const found = new Set([schema]);
  for (const one of found) {
    if (!isObject(one)) continue;
    parts.push(without(one, "$ref", "allOf"));
    const name = target(one);
    if (name !== undefined) names.push(name);
    for (const part of brought(one, contract.$defs)) found.add(part);
  }
  return { parts, names };
}

/**
 * Each named member's schema, in the order written.
 * @param {Members[]} parts
 */
export function properties(parts) {
  /** @type {Map<string, { allOf: Json[] }>} */
  const found = new Map();
  for (const { properties } of parts) {
    for (const [name, schema] of Object.entries(isObject(properties) ? properties : {})) {
      found.set(name, { allOf: [...(found.get(name)?.allOf ?? []), schema] });
    }
  }
  for (const name of required(parts)) if (!found.has(name)) found.set(name, { allOf: [] });
  for (const [name, { allOf }] of found) if (allOf.includes(false)) found.delete(name);
  return found;
}

/** @param {Members[]} parts */
export function required(parts) {
  return new Set(parts.flatMap((part) => list(part.required).map(String)));
}

/**
 * The schema of members that have no name in it, where it states that there may be some.
 * @param {Members[]} parts
 * @returns {Json | undefined}
 */
export function extras(parts) {
  const stated = parts.flatMap(({ patternProperties, additionalProperties }) => [
    ...(isObject(patternProperties) ? Object.values(patternProperties) : []),
    ...(additionalProperties ? [additionalProperties] : []),
  ]);
  return stated.length > 1 ? { anyOf: stated } : stated[0];
}

/**
 * Whether a shape's control can show a value without changing it.
 * @param {Shape} shape
 * @param {Json} value
 * @returns {boolean}
 */
export function canShow({ kind, choices = [], variants = [] }, value) {
  switch (kind) {
    case "string":
      // A text box turns a carriage return into a line feed.
      return typeof value === "string" && !value.includes("\r");
    case "number":
      return typeof value === "number" || typeof value === "bigint";
    case "choice":
      return choices.some((choice) => same(choice.value, value));
    case "array":
      return Array.isArray(value);
    case "union":
      return variants.some((variant) => canShow(variant, value));
    case "file":
      return typeof member(value, "id") === "string";
    case "json":
      return true;
    default:
      return isObject(value);
  }
}

/**
 * The alternatives of the first union, each with all else that the parts say.
 * @param {Members[]} parts
 * @param {Json[] | undefined} types
 * @returns {Json[] | undefined}
 */
function alternatives(parts, types) {
  for (const holder of parts) {
    const keyword = ["oneOf", "anyOf"].find((name) => Array.isArray(holder[name]));
    if (keyword === undefined) continue;
    const rest = parts.map((part) =>
      without(part, "title", "description", part === holder ? keyword : ""),
    );
    return list(holder[keyword]).flatMap((one) =>
      one === false ? [] : [{ allOf: [one, ...rest] }],
    );
  }
  const real = types?.filter(
    (type) => type !== "null" && (type !== "integer" || !types.includes("number")),
  );
  if (real === undefined || real.length < 2 || parts.some((part) => valuesIn(part).length))
    return undefined;
  const rest = parts.map((part) => without(part, "title", "description"));
  return types
    ?.filter((type) => type === "null" || real.includes(type))
    .map((type) => ({ allOf: [{ type }, ...rest] }));
}

/**
 * A union that is only "or null", only of strings or only of fixed values needs no menu of kinds.
 * @param {Omit<Shape, "kind">} base
 * @param {Shape[]} all
 * @returns {Shape}
 */
function unite(base, all) {
  const nullable = all.some((variant) => variant.nullable);
  const variants = all.filter((variant) => variant.choices?.length !== 0);
  const [first] = variants;
  if (first && variants.length === 1) {
    return { ...first, nullable, keywords: { ...first.keywords, ...base.keywords } };
  }
  if (first && variants.every((variant) => variant.kind === "string")) {
    const writeOnly = variants.some((variant) => variant.keywords.writeOnly);
    return { ...base, nullable, kind: "string", keywords: { writeOnly, ...base.keywords } };
  }
  if (variants.some((variant) => !variant.choices))
    return { ...base, nullable, kind: "union", variants };
  const choices = variants.flatMap(({ choices = [], keywords: { title } }) =>
    choices.map(({ value, label }) => ({
      value,
      label: title && choices.length === 1 ? `${title} (${label})` : label,
    })),
  );
  return { ...base, nullable, kind: "choice", choices };
}

/** @param {Members} keywords */
function implied(keywords) {
  if (keywords.properties ?? keywords.additionalProperties) return "object";
  return keywords.items ? "array" : undefined;
}

/** @param {Json} type */
function typesIn(type) {
  const types = Array.isArray(type) ? type : [type];
  return types.includes("number") ? [...types, "integer"] : types;
}

/** @param {Members} part */
function valuesIn(part) {
  if (part.const !== undefined) return [[part.const]];
  return Array.isArray(part.enum) ? [part.enum] : [];
}

/**
 * What every list has. With no list, there is no limit.
 * @param {Json[][]} lists
 */
function common([first, ...others]) {
  return first?.filter((value) => others.every((other) => other.some((one) => same(one, value))));
}

/**
 * @param {Members} schema
 * @param {string[]} keywords
 */
function without(schema, ...keywords) {
  return Object.fromEntries(Object.entries(schema).filter(([name]) => !keywords.includes(name)));
}

/** @param {Json} value */
export function spelt(value) {
  return typeof value === "string" && value !== "" ? value : stringifyJson(value);
}
