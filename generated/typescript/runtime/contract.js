// The generated table, as the runtime reads it.

/** @typedef {import("./api.js").Json} Json */
/** @typedef {{ [name: string]: Json }} Members */

/**
 * @typedef {object} Contract
 * @property {string} userAgent
 * @property {Auth} auth
 * @property {string[]} servers
 * @property {Descriptor[]} operations
 * @property {Members} definitions What each `$ref`, always `#/$defs/KEY`, names.
 * @property {Members} errorData The schemas of the declared errors that have data.
 * @property {{ [name: string]: ForeignError }} errors
 */

/**
 * @typedef {{ scheme: "bearer" } | { scheme: "oauth" } | { scheme: "basic" } | { scheme: "header"; header: string; prefix: string } | { scheme: "query"; query: string } | { scheme: "cookie"; cookie: string }} Scheme
 * @typedef {Scheme | { scheme: "none" } | { scheme: "all"; all: Scheme[] } | { scheme: "any"; any: Auth[] }} Auth
 */

/**
 * A declared error that a client knows by its status.
 * @typedef {object} ForeignError
 * @property {number} status
 * @property {string} title
 * @property {"4XX" | "5XX" | "default"} [covers]
 * @property {MediaTypes} [contentType]
 */

/**
 * @typedef {object} Descriptor
 * @property {string} id
 * @property {string[]} at The members that lead from a client to its method.
 * @property {"read" | "mutation"} effect
 * @property {"immediate" | "durable"} task
 * @property {"read" | "bounded" | "direct_only"} programmatic
 * @property {boolean} [stream]
 * @property {string[]} [errors] The names of its foreign errors.
 * @property {Pagination} [pagination]
 * @property {Rest} rest
 * @property {Members} inputSchema
 * @property {Json} [outputSchema]
 */

/**
 * @typedef {object} Pagination
 * @property {string} [cursor] With `next`. Without them, the header `Link` leads on.
 * @property {string} [next]
 * @property {string} [items] Absent if the output is the list.
 */

/** @typedef {"path" | "query" | "header" | "cookie" | "body"} Place */
/** @typedef {"json" | "form" | "multipart" | "text" | "raw"} Encoding */
/** @typedef {string | string[]} MediaTypes */
/** @typedef {{ in: Place; name: string; explode?: false; style?: string }} Wire */
/** @typedef {{ in: "header" | "cookie" | "status"; name: string }} Outlet */

/**
 * @typedef {object} Rest
 * @property {string} method
 * @property {string} path A template: `{name}` or `{name+}` holds the wire name of a field that is in the path.
 * @property {string} [server]
 * @property {Auth} [auth]
 * @property {Encoding} encoding
 * @property {MediaTypes} [contentType]
 * @property {string} [body] The field that is the whole body.
 * @property {{ [field: string]: Wire }} fields Every input field.
 * @property {{ [field: string]: string }} [responseHeaders]
 * @property {{ [field: string]: Outlet }} [responseFields]
 * @property {Form[]} [responses] Absent if the whole output is the body, as JSON.
 */

/**
 * A form that a success may take.
 * @typedef {object} Form
 * @property {number} status
 * @property {"json" | "text" | "raw" | "event" | "none"} encoding
 * @property {MediaTypes} [contentType]
 * @property {string} [body] The output's field that is the whole body.
 */

/**
 * @param {Json | undefined} value
 * @returns {value is Members}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A member that is the object's own: a name such as `constructor` finds nothing inherited.
 * @template T
 * @param {{ [name: string]: T }} members
 * @param {string} name
 * @returns {T | undefined}
 */
export function own(members, name) {
  return Object.hasOwn(members, name) ? members[name] : undefined;
}

/**
 * @param {Json | undefined} value
 * @param {string} name
 */
export function member(value, name) {
  return isObject(value) ? own(value, name) : undefined;
}

/** @param {Json | undefined} value */
export function list(value) {
  return Array.isArray(value) ? value : [];
}

/**
 * @param {Members} members
 * @param {(value: Json, name: string) => Json} change
 */
export function mapMembers(members, change) {
  const entries = Object.entries(members);
  return Object.fromEntries(entries.map(([name, value]) => [name, change(value, name)]));
}

/**
 * The key of the definition that a schema's `$ref` names.
 * @param {Json} schema
 */
export function target(schema) {
  const reference = member(schema, "$ref");
  return typeof reference === "string" ? /^#\/\$defs\/(.+)$/.exec(reference)?.[1] : undefined;
}

/**
 * What a schema's `$ref` and `allOf` name.
 * @param {Json} schema
 * @param {Members} definitions
 */
export function brought(schema, definitions) {
  const key = target(schema);
  const referent = key === undefined ? [] : [own(definitions, key) ?? true];
  return [...referent, ...list(member(schema, "allOf"))];
}

/**
 * A copy of a schema that stands alone.
 * @param {Members} schema
 * @param {Members} definitions
 */
export function withDefinitions(schema, definitions) {
  /** @type {Map<string, Json>} */
  const found = new Map();
  /** @type {Json[]} */
  const pending = [schema];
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
