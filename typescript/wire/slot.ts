// Which JSON types a schema admits at a place in a value.

import { type Json, type Members, isObject, list, member, own, target } from "../contract.js";
import { ANY, ARRAY, FRACTION, type Kinds, NONE, NUMBER, OBJECT } from "./kinds.js";
import { has, kindOf, named, union } from "./kinds.js";

/** A member's name or an item's index. */
type Step = string | number;

/** A place in the values of a schema. */
export class Slot {
  constructor(
    private readonly definitions: Members,
    private readonly root: Json,
    private readonly steps: Step[] = [],
  ) {}

  member(name: string): Slot {
    return new Slot(this.definitions, this.root, [...this.steps, name]);
  }

  item(index: number): Slot {
    return new Slot(this.definitions, this.root, [...this.steps, index]);
  }

  kinds(): Kinds {
    return this.judged(ownKinds);
  }

  /** Whether each number that may stand here has the format `float` or `double`. */
  isFloat(): boolean {
    const butFloats = (schema: Json) => {
      const format = member(schema, "format");
      return ownKinds(schema) & (format === "float" || format === "double" ? ~NUMBER : ANY);
    };
    return has(this.kinds(), FRACTION) && !has(this.judged(butFloats), NUMBER);
  }

  private judged(judge: (schema: Json) => Kinds): Kinds {
    // What each definition gave at each depth: a shared one is visited once.
    const visited = new Map<string, Kinds>();
    const under = (schema: Json, depth: number): Kinds => {
      const step = this.steps[depth];
      let kinds = judge(schema);
      if (step !== undefined) {
        const inner = children(schema, step).map((child) => under(child, depth + 1));
        const holds = has(kinds, typeof step === "number" ? ARRAY : OBJECT);
        kinds = holds ? (inner.length > 0 ? union(inner) : ANY) : NONE;
      }
      const key = target(schema);
      if (key !== undefined) {
        const visit = `${depth} ${key}`;
        const found = visited.get(visit) ?? under(own(this.definitions, key) ?? true, depth);
        visited.set(visit, found);
        kinds &= found;
      }
      for (const part of list(member(schema, "allOf"))) kinds &= under(part, depth);
      for (const variants of [member(schema, "anyOf"), member(schema, "oneOf")]) {
        if (Array.isArray(variants)) kinds &= union(variants.map((one) => under(one, depth)));
      }
      return kinds;
    };
    return under(this.root, 0);
  }
}

/** The schemas that a schema itself gives for one of its members or items. */
function children(schema: Json, step: Step): Json[] {
  const stated = (one: Json | undefined) => (one === undefined ? [] : [one]);
  if (typeof step === "number") {
    return stated(list(member(schema, "prefixItems"))[step] ?? member(schema, "items"));
  }
  const declared = member(member(schema, "properties"), step);
  if (declared !== undefined) return [declared];
  const patterns = member(schema, "patternProperties");
  const matching = isObject(patterns) ? Object.values(patterns) : [];
  return [...matching, ...stated(member(schema, "additionalProperties"))];
}

function ownKinds(schema: Json): Kinds {
  if (schema === false) return NONE;
  const type = member(schema, "type");
  const typed = Array.isArray(type) ? union(type.map(named)) : named(type);
  const constant = member(schema, "const");
  const listed = constant === undefined ? member(schema, "enum") : [constant];
  if (!Array.isArray(listed)) return typed;
  return typed & union(listed.map(kindOf).map((kind) => (kind === FRACTION ? NUMBER : kind)));
}
