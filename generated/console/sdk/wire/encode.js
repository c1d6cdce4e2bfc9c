// From an input to a request, and from response headers back to the output.
//
// Each value is spelt the plainest way that a server reads back unchanged, or not at all.

import { isObject, list, own } from "../contract.js";
import { stringifyJson } from "../json.js";
import { child, invalid } from "../problem.js";
import { carried, hasBody, hasControl, placeOfExtras, uncarried } from "./carry.js";
import { Keys } from "./keys.js";
import { has, kindOf, names } from "./kinds.js";
import { fill, parameters } from "./routes.js";
import { escape, escapeBytes, read, spell } from "./text.js";

/** @import { Fault } from "../api.js" */
/** @import { Descriptor, Json, Members, Place, Rest } from "../contract.js" */
/** @import { Routes } from "./routes.js" */
/** @import { Slot } from "./slot.js" */
/** @import { Style } from "./text.js" */

/**
 * @typedef {object} Encoded
 * @property {string} target The path and the query.
 * @property {Map<string, string>} headers By lower-case name.
 * @property {string | undefined} body
 */

/**
 * The request for an input, which need not be valid: it fails only where no request says it.
 * @param {Descriptor} op
 * @param {Slot} schema
 * @param {Routes} routes
 * @param {Members} given
 * @returns {Encoded}
 */
export function encode(op, schema, routes, given) {
  const { rest } = op;
  const input = carried(rest, given);
  const encoder = new Encoder(rest, schema, input);
  const path = encoder.path(routes);
  const query = encoder.pairs("query", encoder.named("query"));
  const headers = encoder.headers();
  const body = encoder.body();
  if (encoder.faults.length > 0) {
    for (const field of /** @type {string[]} */ (list(op.inputSchema.required)))
      encoder.require(field);
    throw invalid(encoder.faults);
  }
  if (body !== undefined) {
    const json = rest.contentType ?? "application/json";
    headers.set(
      "content-type",
      rest.encoding === "form" ? "application/x-www-form-urlencoded" : json,
    );
  }
  return { target: query ? `${path}?${query}` : path, headers, body };
}

/**
 * Adds the output's fields that came only as headers, as from `HEAD` or a foreign server.
 * @param {Json} output
 * @param {Rest} rest
 * @param {Slot} schema
 * @param {(name: string) => string[]} lines
 * @returns {Json}
 */
export function withHeaders(output, rest, schema, lines) {
  for (const [field, name] of Object.entries(rest.responseHeaders ?? {})) {
    const raws = lines(name);
    /** @type {Json} */
    const members = output ?? {};
    if (raws.length > 0 && isObject(members) && !Object.hasOwn(members, field)) {
      output = { ...members, [field]: read(schema.member(field), "header", raws) };
    }
  }
  return output;
}

/** @typedef {[name: string, value: Json][]} Named */

class Encoder {
  /**
   * @param {Rest} rest
   * @param {Slot} schema
   * @param {Members} input
   */
  constructor(rest, schema, input) {
    this.rest = rest;
    this.schema = schema;
    this.input = input;
    this.faults = uncarried(rest, input);
  }

  /** @param {Routes} routes */
  path(routes) {
    const { rest } = this;
    /** @type {string[]} */
    const fields = [];
    let texts = parameters(rest.path).map(({ name, spans }) => {
      const wires = Object.entries(rest.fields);
      const field = wires.find(([, wire]) => wire.in === "path" && wire.name === name)?.[0] ?? name;
      const text = this.oneText(field, "path") ?? "";
      this.require(field);
      fields.push(field);
      return spans ? text.replaceAll("%2F", "/") : text;
    });
    if (this.faults.length === 0 && !routes.leadsTo(rest, texts)) {
      texts = texts.map(escapeAll);
      const detail = "can't be told from the fixed parts of the URL's path";
      if (!routes.leadsTo(rest, texts)) fields.forEach((field) => this.fault(field, detail));
    }
    return fill(rest.path, texts);
  }

  headers() {
    /** @type {Map<string, string>} */
    const headers = new Map();
    for (const [field, wire] of Object.entries(this.rest.fields)) {
      const text = wire.in === "header" ? this.oneText(field, "header") : undefined;
      if (text === undefined) continue;
      if (hasControl(text)) this.refuse(field, this.schema.member(field), text);
      headers.set(wire.name.toLowerCase(), text);
    }
    return headers;
  }

  body() {
    const { rest } = this;
    if (rest.body !== undefined) {
      const value = own(this.input, rest.body);
      if (value === undefined) return undefined;
      if (rest.encoding === "json") return stringifyJson(value);
      if (isObject(value)) return this.pairs("body", Object.entries(value));
      this.refuse(rest.body, this.schema.member(rest.body), value);
      return undefined;
    }
    const named = this.named("body");
    if (named.length === 0 && !hasBody(rest)) return undefined;
    if (rest.encoding === "form") return this.pairs("body", named);
    return stringifyJson(Object.fromEntries(named));
  }

  /**
   * The values that go in the query or the body, by wire name.
   * @param {Place} place
   * @returns {Named}
   */
  named(place) {
    const keys = new Keys(this.schema, this.rest, place);
    const extras = placeOfExtras(this.rest);
    return Object.entries(this.input).flatMap(
      /** @returns {Named} */ ([field, value]) => {
        const wire = own(this.rest.fields, field);
        if ((wire?.in ?? extras) !== place) return [];
        const other = wire ? undefined : keys.fields.get(field);
        if (other) this.fault(field, `is the name on the wire of the field \`${other.field}\``);
        return [[wire?.name ?? field, value]];
      },
    );
  }

  /**
   * A query or a form.
   * @param {Place} place
   * @param {Named} named
   */
  pairs(place, named) {
    const keys = new Keys(this.schema, this.rest, place);
    const pairs = named.flatMap(([name, value]) => {
      const { field, style } = keys.fields.get(name) ?? { field: name, style: "repeated" };
      const slot = keys.object.member(field);
      const whole = () => (keys.means(name, name) ? spell(slot, style, value) : undefined);
      const spelt = byMember(keys, name, slot, value) ?? whole()?.map((text) => pair(name, text));
      if (spelt === undefined) this.refuse(field, slot, value);
      return spelt ?? [];
    });
    return pairs.join("&");
  }

  /** @param {string} field */
  require(field) {
    if (!Object.hasOwn(this.input, field)) this.fault(field, "is required");
  }

  /**
   * @param {string} field
   * @param {string} detail
   */
  fault(field, detail) {
    this.faults.push({ pointer: child("", field), detail });
  }

  /**
   * @param {string} field
   * @param {Style} style
   */
  oneText(field, style) {
    const value = own(this.input, field);
    if (value === undefined) return undefined;
    const texts = spell(this.schema.member(field), style, value);
    if (texts === undefined) this.refuse(field, this.schema.member(field), value);
    return texts?.join("");
  }

  /**
   * Reports a value that has no spelling, unless that is known already.
   * @param {string} field
   * @param {Slot} slot
   * @param {Json} value
   */
  refuse(field, slot, value) {
    const pointer = child("", field);
    if (this.faults.some((known) => known.pointer === pointer)) return;
    const faults = mistyped(pointer, slot, value);
    faults.forEach((fault) => this.faults.push(fault));
    if (faults.length > 0) return;
    this.fault(field, "can't be written as text so that it is read back the same");
  }
}

/**
 * An object as `name[member]` pairs.
 * @param {Keys} keys
 * @param {string} name
 * @param {Slot} slot
 * @param {Json} value
 */
function byMember(keys, name, slot, value) {
  if (!isObject(value)) return undefined;
  /** @type {string[]} */
  const pairs = [];
  for (const [member, inner] of Object.entries(value)) {
    const key = `${name}[${member}]`;
    const texts = spell(slot.member(member), "member", inner);
    if (texts === undefined || !keys.means(key, name, member)) return undefined;
    pairs.push(pair(key, texts.join("")));
  }
  return pairs;
}

/**
 * @param {string} key
 * @param {string} text
 */
function pair(key, text) {
  return `${escape(key)}=${text}`;
}

/**
 * Why a value has no spelling, in the words of the server's validator.
 * @param {string} pointer
 * @param {Slot} slot
 * @param {Json} value
 * @returns {Fault[]}
 */
function mistyped(pointer, slot, value) {
  if (!has(slot.kinds(), kindOf(value))) {
    const allowed = names(slot.kinds()).map((name) => `"${name}"`);
    const types = `is not of ${allowed.length > 1 ? "types" : "type"} ${allowed.join(", ")}`;
    return [{ pointer, detail: allowed.length > 0 ? types : "is not allowed" }];
  }
  if (isObject(value)) {
    const members = Object.entries(value);
    return members.flatMap(([name, inner]) =>
      mistyped(child(pointer, name), slot.member(name), inner),
    );
  }
  return list(value).flatMap((item, at) => mistyped(child(pointer, at), slot.item(at), item));
}

/**
 * Escapes every byte of an escaped text but a list's commas, so that no literal matches in it.
 * @param {string} text
 */
function escapeAll(text) {
  const items = text.split(",");
  return items.map((item) => escapeBytes(decodeURIComponent(item))).join(",");
}
