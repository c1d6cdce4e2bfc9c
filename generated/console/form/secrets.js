// An input for showing, without its secrets.

import { isObject, list, mapMembers } from "../sdk/contract.js";
import { extras, gather, properties } from "./shape.js";

/** @import { Json, Members } from "../sdk/contract.js" */

/** @param {Members} keywords */
export function isSecret(keywords) {
  return keywords.writeOnly === true || keywords.format === "password";
}

/**
 * A value is hidden if any schema that might apply to it says so.
 * @param {Json} value
 * @param {Json[]} schemas
 * @returns {Json}
 */
function hide(value, schemas) {
  /** @type {Members[]} */
  const parts = [];
  const found = new Set(schemas);
  for (const schema of found) {
    for (const part of gather(schema).parts) {
      parts.push(part);
      const others = [...list(part.oneOf), ...list(part.anyOf), part.then, part.else];
      const dependent = isObject(part.dependentSchemas) ? Object.values(part.dependentSchemas) : [];
      for (const one of [...others, ...dependent]) if (one) found.add(one);
    }
  }
  if (parts.some(isSecret)) return "SECRET";
  if (Array.isArray(value)) {
    /** @param {number} at */
    const ofItem = (at) => parts.flatMap((part) => list(part.prefixItems)[at] ?? part.items ?? []);
    return value.map((item, at) => hide(item, ofItem(at)));
  }
  if (!isObject(value)) return value;
  const each = parts.map((part) => ({ named: properties([part]), others: extras([part]) }));
  return mapMembers(value, (inner, name) =>
    hide(
      inner,
      each.flatMap(({ named, others }) => named.get(name)?.allOf ?? others ?? []),
    ),
  );
}

/**
 * @param {Members} input
 * @param {Members} schema
 * @returns {Members}
 */
export function withoutSecrets(input, schema) {
  const shown = hide(input, [schema]);
  return isObject(shown) ? shown : mapMembers(input, () => shown);
}
