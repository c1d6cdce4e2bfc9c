// Which JSON types a schema admits at a place in a value.

import { brought, isObject, list, member, target } from "../contract.js";
import { ANY, ARRAY, FRACTION, NONE, NULL, NUMBER, OBJECT, STRING } from "./kinds.js";
import { has, kindOf, named, union } from "./kinds.js";

/** @import { Json, Members } from "../contract.js" */
/** @import { Kinds } from "./kinds.js" */

/**
 * A member's name or an item's index.
 * @typedef {string | number} Step
 */

/** A place in the values of a schema. */
export class Slot {
  /**
   * @param {Members} definitions
   * @param {Json} root
   * @param {Step[]} steps
   */
  constructor(definitions, root, steps = []) {
    this.definitions = definitions;
    this.root = root;
    this.steps = steps;
  }

  /** @param {string} name */
  member(name) {
    return new Slot(this.definitions, this.root, [...this.steps, name]);
  }

  /** @param {number} index */
  item(index) {
    return new Slot(this.definitions, this.root, [...this.steps, index]);
  }

  kinds() {
    return this.judged(ownKinds);
  }

  /** Whether each number that may stand here has the format `float` or `double`. */
  isFloat() {
    const butFloats = (/** @type {Json} */ schema) => {
      const format = member(schema, "format");
      return ownKinds(schema) & (format === "float" || format === "double" ? ~NUMBER : ANY);
    };
    return has(this.kinds(), FRACTION) && !has(this.judged(butFloats), NUMBER);
  }

  /** Whether an `ops.Artifact` may stand here. */
  isFile() {
    const applying = (/** @type {Json[]} */ schemas) => {
      const found = new Set(schemas);
      for (const schema of found) {
        const variants = [member(schema, "anyOf"), member(schema, "oneOf")].flatMap(list);
        for (const part of [...brought(schema, this.definitions), ...variants]) found.add(part);
      }
      return [...found];
    };
    let schemas = applying([this.root]);
    for (const step of this.steps)
      schemas = applying(schemas.flatMap((one) => children(one, step)));
    return schemas.some((schema) => target(schema) === "ops.Artifact");
  }

  /** Whether a file or a list of them may stand here. */
  holdsFiles() {
    return this.isFile() || this.item(0).isFile();
  }

  /** Whether a file's part may hold a text in its place, such as a URL. */
  holdsTextsToo() {
    const kinds = this.kinds() & ~NULL;
    return has(kinds === ARRAY ? this.item(0).kinds() : kinds, STRING);
  }

  /** @param {(schema: Json) => Kinds} judge */
  judged(judge) {
    // What each schema gave at each depth: a shared one is visited once.
    /** @type {Map<Json, Kinds>[]} */
    const visited = [];
    /**
     * @param {Json} schema
     * @param {number} depth
     */
    const under = (schema, depth) => {
      const step = this.steps[depth];
      let kinds = judge(schema);
      if (step !== undefined) {
        const inner = children(schema, step).map((child) => under(child, depth + 1));
        const holds = has(kinds, typeof step === "number" ? ARRAY : OBJECT);
        kinds = holds ? (inner.length > 0 ? union(inner) : ANY) : NONE;
      }
      for (const part of brought(schema, this.definitions)) {
        const known = (visited[depth] ??= new Map());
        const found = known.get(part) ?? under(part, depth);
        known.set(part, found);
        kinds &= found;
      }
      for (const variants of [member(schema, "anyOf"), member(schema, "oneOf")]) {
        if (Array.isArray(variants)) kinds &= union(variants.map((one) => under(one, depth)));
      }
      return kinds;
    };
    return under(this.root, 0);
  }
}

/**
 * The schemas that a schema itself gives for one of its members or items.
 * @param {Json} schema
 * @param {Step} step
 */
function children(schema, step) {
  const stated = (/** @type {Json | undefined} */ one) => (one === undefined ? [] : [one]);
  if (typeof step === "number") {
    return stated(list(member(schema, "prefixItems"))[step] ?? member(schema, "items"));
  }
  const declared = member(member(schema, "properties"), step);
  if (declared !== undefined) return [declared];
  const patterns = member(schema, "patternProperties");
  const matching = isObject(patterns) ? Object.values(patterns) : [];
  return [...matching, ...stated(member(schema, "additionalProperties"))];
}

/** @param {Json} schema */
function ownKinds(schema) {
  if (schema === false) return NONE;
  const type = member(schema, "type");
  const typed = Array.isArray(type) ? union(type.map(named)) : named(type);
  const constant = member(schema, "const");
  const listed = constant === undefined ? member(schema, "enum") : [constant];
  if (!Array.isArray(listed)) return typed;
  return typed & union(listed.map(kindOf).map((kind) => (kind === FRACTION ? NUMBER : kind)));
}
