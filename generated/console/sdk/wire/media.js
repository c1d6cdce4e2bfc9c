// Media types, and the lists in which a binding names them.

/** @import { Encoding, Form, MediaTypes, Rest } from "../contract.js" */

export const JSON_TYPE = "application/json";
export const MULTIPART = "multipart/form-data";
export const BYTES = "application/octet-stream";
const FORM = "application/x-www-form-urlencoded";
const EVENTS = "text/event-stream";
const USUAL = {
  json: JSON_TYPE,
  form: FORM,
  multipart: MULTIPART,
  text: "text/plain",
  raw: BYTES,
  event: EVENTS,
};

/** @typedef {"events" | "lines" | "sequence"} Framing */

/** @param {{ contentType?: MediaTypes }} holder */
export function stated({ contentType = [] }) {
  return [contentType].flat();
}

/** @param {string} type */
function essence(type) {
  return (type.split(";")[0] ?? "").trim().toLowerCase();
}

/**
 * @param {string} type
 * @param {string} name
 */
export function parameter(type, name) {
  return new RegExp(`;\\s*${name}\\s*=\\s*"?([^";]*)`, "i").exec(type)?.[1]?.trim();
}

/**
 * The media type, or that of any bytes if no `Content-Type` header can say it.
 * @param {string} type
 */
export function orBytes(type) {
  return type.length <= 255 && /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+ *(;[ -~]*)?$/.test(type)
    ? type
    : BYTES;
}

/**
 * Whether a media type is `range`, or lies within it.
 * @param {string} range
 * @param {string} type
 */
export function covers(range, type) {
  const [[start = "", end], own] = [essence(range).split("*"), essence(type)];
  if (end === undefined) return start === own;
  return start === "" || (own.startsWith(start) && own.endsWith(end));
}

/** @param {string} type */
export function isJson(type) {
  return /^(text\/|application\/(.*\+)?)json$/.test(essence(type));
}

/** @param {string} type */
export function isText(type) {
  return essence(type) === FORM || /^text\/|(json|xml|yaml|javascript)$/.test(essence(type));
}

/**
 * How the items of a stream of this type are told apart.
 * @param {string} type
 * @returns {Framing | undefined}
 */
export function framing(type) {
  const own = essence(type);
  if (own === EVENTS) return "events";
  if (own.endsWith("json-seq")) return "sequence";
  return /(jsonl|ndjson|json-?lines|\/stream\+json)$/.test(own) ? "lines" : undefined;
}

/** @param {Rest} rest */
export function requestType(rest) {
  return stated(rest)[0] ?? USUAL[rest.encoding];
}

/**
 * Whether the body is names with texts, as a query is.
 * @param {Encoding} encoding
 */
export function isPairs(encoding) {
  return encoding === "form" || encoding === "multipart";
}

/** @param {Rest} rest */
export function takesParts(rest) {
  if (rest.encoding === "text" || rest.encoding === "raw") return false;
  return rest.encoding === "multipart" || stated(rest).some((type) => essence(type) === MULTIPART);
}

/**
 * What to call a file of the type `own`: that, if the binding's list has room for it.
 * @param {Rest} rest
 * @param {string} own
 */
export function forFile(rest, own) {
  const types = stated(rest);
  if (types.some((range) => covers(range, own))) return own;
  return types.find((type) => !type.includes("*")) ?? own;
}

/** @param {Form} form */
export function responseTypes(form) {
  if (form.encoding === "none") return [];
  if (stated(form).length > 0) return stated(form);
  return form.encoding === "raw" ? [BYTES, "*/*"] : [USUAL[form.encoding]];
}

/**
 * The `Accept` header. A binding only describes another form of a JSON value, such as XML.
 * @param {Rest} rest
 * @param {boolean} isStream
 */
export function accepted({ responses = [] }, isStream) {
  const spoken = responses.flatMap((form) =>
    responseTypes(form).filter((type) => {
      if (form.encoding === "raw") return true;
      if (type.includes("*")) return false;
      if (isStream) return framing(type) !== undefined;
      return form.encoding !== "json" || (isJson(type) && parameter(type, "stream") === undefined);
    }),
  );
  if (spoken.length === 0) return "application/json, application/problem+json, */*";
  const weighted = [...new Set(spoken)].map((type, at) => (at === 0 ? type : `${type};q=0.9`));
  return `${weighted.join(", ")}, application/problem+json;q=0.5, */*;q=0.1`;
}
