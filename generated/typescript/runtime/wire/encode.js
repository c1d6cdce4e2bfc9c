// From an input to a request.
//
// Each value is spelt the plainest way that a server reads back unchanged, or not at all.

import { isObject, list, member, own } from "../contract.js";
import { stringifyJson } from "../json.js";
import { child, invalid } from "../problem.js";
import { carried, hasBody, hasControl, placeOfExtras, uncarried } from "./carry.js";
import { inCookie } from "./headers.js";
import { Keys } from "./keys.js";
import { has, kindOf, names } from "./kinds.js";
import { requestType, takesParts } from "./media.js";
import { fill, parameters } from "./routes.js";
import { styled } from "./styled.js";
import { escape, escapeBytes, plain, spell } from "./text.js";

/** @import { Fault } from "../api.js" */
/** @import { Descriptor, Json, Members, Place, Rest, Wire } from "../contract.js" */
/** @import { Reference } from "../local.js" */
/** @import { Routes } from "./routes.js" */
/** @import { Slot } from "./slot.js" */
/** @import { Pair } from "./styled.js" */
/** @import { Style } from "./text.js" */

/** @typedef {{ name: string } & ({ text: string, isJson: boolean } | { file: Reference })} Part */

/**
 * @typedef {object} Encoded
 * @property {string} target The path and the query.
 * @property {Map<string, string>} headers By lower-case name.
 * @property {string | { file: Reference } | Part[] | undefined} body Only a text has its
 *   `Content-Type` yet, since a file stands here as its reference.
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
  const query = written(encoder.pairs("query", encoder.named("query")));
  const headers = encoder.headers();
  const body = encoder.body();
  if (encoder.faults.length > 0) {
    for (const field of /** @type {string[]} */ (list(op.inputSchema.required)))
      encoder.require(field);
    throw invalid(encoder.faults);
  }
  if (typeof body === "string") headers.set("content-type", requestType(rest));
  return { target: query ? `${path}?${query}` : path, headers, body };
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
    const cookies = [];
    for (const [field, wire] of Object.entries(this.rest.fields)) {
      const cookie = wire.in === "cookie" ? this.oneText(field, "path") : undefined;
      if (cookie !== undefined) cookies.push(`${wire.name}=${inCookie(cookie)}`);
      const text = wire.in === "header" ? this.oneText(field, "header") : undefined;
      if (text === undefined) continue;
      if (hasControl(text)) this.refuse(field, this.schema.member(field), text);
      headers.set(wire.name.toLowerCase(), text);
    }
    if (cookies.length > 0) headers.set("cookie", cookies.join("; "));
    return headers;
  }

  /**
   * In the binding's first encoding, or as multipart if only that can carry the input's files.
   * @returns {Encoded["body"]}
   */
  body() {
    const { rest } = this;
    const named = rest.body === undefined ? this.named("body") : undefined;
    if (named?.length === 0 && !hasBody(rest)) return undefined;
    const field = rest.body ?? "";
    const value = named ? Object.fromEntries(named) : own(this.input, field);
    if (value === undefined) return undefined;
    const members = named ?? (isObject(value) ? Object.entries(value) : undefined);
    if (members && takesParts(rest)) {
      const keys = new Keys(this.schema, rest, "body");
      const hasFiles = members.some(([name]) => keys.slot(name).holdsFiles());
      if (hasFiles || rest.encoding === "multipart") {
        return members.flatMap(([name, inner]) =>
          inner === null ? [] : this.parts(keys, name, inner),
        );
      }
    }
    if (rest.encoding === "json") return stringifyJson(value);
    if (rest.encoding === "text") return plain(value);
    if (rest.encoding === "raw" && isReference(value)) return { file: value };
    if (rest.encoding === "form" && members) return written(this.pairs("body", members));
    this.refuse(field, this.schema.member(field), value);
    return undefined;
  }

  /**
   * A part for a value, or for each item of a list. What is nested goes as JSON.
   * @param {Keys} keys
   * @param {string} name
   * @param {Json} value
   * @returns {Part[]}
   */
  parts(keys, name, value) {
    const items = Array.isArray(value) ? value : [value];
    const { field = name, wire } = keys.fields.get(name) ?? {};
    if (keys.slot(name).holdsFiles()) {
      if (items.every(isReference)) return items.map((file) => ({ name, file }));
      if (keys.slot(name).holdsTextsToo() && items.every((item) => typeof item === "string")) {
        return items.map((text) => ({ name, text, isJson: false }));
      }
      this.fault(field, "is no file");
      return [];
    }
    if (!wire?.style && items.every(isObject)) {
      return items.map((item) => ({ name, text: stringifyJson(item), isJson: true }));
    }
    const isJson = wire?.style === "json";
    const pairs = this.pairs("body", [[name, value]]);
    return pairs.map(([key, text]) => ({ name: key, text: decodeURIComponent(text), isJson }));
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
    return named.flatMap(([name, value]) => {
      const { field = name, style = "repeated", wire } = keys.fields.get(name) ?? {};
      const slot = keys.slot(name);
      const whole = () => (keys.means(name, name) ? spell(slot, style, value) : undefined);
      const spelt = wire?.style
        ? ownPairs(keys, wire, value)
        : (byMember(keys, name, slot, value) ??
          whole()?.map((text) => /** @type {Pair} */ ([name, text])));
      if (spelt === undefined) this.refuse(field, slot, value);
      return spelt ?? [];
    });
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
    const wire = own(this.rest.fields, field);
    const texts = wire?.style
      ? styled(wire, value)?.map(([, text]) => text)
      : spell(this.schema.member(field), style, value);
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
  /** @type {Pair[]} */
  const pairs = [];
  for (const [member, inner] of Object.entries(value)) {
    const key = `${name}[${member}]`;
    const texts = spell(slot.member(member), "member", inner);
    if (texts === undefined || !keys.means(key, name, member)) return undefined;
    pairs.push([key, texts.join("")]);
  }
  return pairs;
}

/**
 * A value in its field's style, unless a member that is spread would pass for another field.
 * @param {Keys} keys
 * @param {Wire} wire
 * @param {Json} value
 */
function ownPairs(keys, wire, value) {
  const pairs = styled(wire, value);
  const names = pairs?.map(([key]) => keys.split(key)[0]);
  return names?.every((name) => name === wire.name || !keys.fields.has(name)) ? pairs : undefined;
}

/** @param {Pair[]} pairs */
function written(pairs) {
  return pairs.map(([key, text]) => `${escape(key)}=${text}`).join("&");
}

/**
 * @param {Json} value
 * @returns {value is Reference}
 */
function isReference(value) {
  return typeof member(value, "id") === "string";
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
