// The generated table, as the runtime reads it.

export type Json = null | boolean | number | bigint | string | Json[] | Members;
export type Members = { [name: string]: Json };

export interface Contract {
  userAgent: string;
  auth:
    { scheme: "none" | "bearer" | "basic" } | { scheme: "header"; header: string; prefix: string };
  operations: Descriptor[];
  /** What each `$ref`, always `#/$defs/KEY`, names. */
  definitions: Members;
  /** The schemas of the declared errors that have data. */
  errorData: Members;
}

export interface Descriptor {
  id: string;
  /** The members that lead from a client to its method. */
  at: string[];
  effect: "read" | "mutation";
  task: "immediate" | "durable";
  programmatic: "read" | "bounded" | "direct_only";
  pagination?: Pagination;
  rest: Rest;
  inputSchema: Members;
  outputSchema?: Json;
}

export interface Pagination {
  cursor: string;
  next: string;
  items: string;
}

export type Place = "path" | "query" | "header" | "body";

export interface Rest {
  method: string;
  /** A template: `{name}` or `{name+}` holds the wire name of a field that is in the path. */
  path: string;
  encoding: "json" | "form";
  contentType?: string;
  /** The field that is the whole body. */
  body?: string;
  /** Every input field. */
  fields: { [field: string]: { in: Place; name: string; explode?: false } };
  responseHeaders?: { [field: string]: string };
}

export function isObject(value: Json | undefined): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A member that is the object's own: a name such as `constructor` finds nothing inherited. */
export function own<T>(members: { [name: string]: T }, name: string): T | undefined {
  return Object.hasOwn(members, name) ? members[name] : undefined;
}

export function member(value: Json | undefined, name: string): Json | undefined {
  return isObject(value) ? own(value, name) : undefined;
}

export function list(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function mapMembers(members: Members, change: (value: Json, name: string) => Json): Members {
  const entries = Object.entries(members);
  return Object.fromEntries(entries.map(([name, value]) => [name, change(value, name)]));
}

/** The key of the definition that a schema's `$ref` names. */
export function target(schema: Json): string | undefined {
  const reference = member(schema, "$ref");
  return typeof reference === "string" ? /^#\/\$defs\/(.+)$/.exec(reference)?.[1] : undefined;
}

/** A copy of a schema that stands alone. */
export function withDefinitions(schema: Members, definitions: Members): Members {
  const found = new Map<string, Json>();
  const pending: Json[] = [schema];
  for (const value of pending) {
    const key = target(value);
    const definition = key === undefined || found.has(key) ? undefined : own(definitions, key);
    if (key !== undefined && definition !== undefined) {
      found.set(key, definition);
      pending.push(definition);
    }
    for (const inner of isObject(value) ? Object.values(value) : list(value)) pending.push(inner);
  }
  return structuredClone(found.size > 0 ? { ...schema, $defs: Object.fromEntries(found) } : schema);
}
