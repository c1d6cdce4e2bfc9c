// Where a client connects, as whom, and for how long. It never retries and follows no redirect.

import { send } from "./node.js";
import { refusal } from "./problem.js";
import { NotSent, send as sendByFetch } from "./transport.js";
import { hasControl } from "./wire/carry.js";

/** @import { ClientOptions, KeyedOptions } from "./api.js" */
/** @import { Contract, Descriptor } from "./contract.js" */
/** @import { Outgoing, Reply } from "./transport.js" */
/** @import { Encoded } from "./wire/encode.js" */

const DEFAULT_TIMEOUT_MS = 60_000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** @typedef {( op: Descriptor, request: Omit<Encoded, "body"> & Pick<Outgoing, "body">, options: Partial<KeyedOptions>, ) => Promise<Reply>} Exchange */

/**
 * @param {Contract} contract
 * @param {ClientOptions} settings
 * @returns {Exchange}
 */
export function connect(contract, settings) {
  const { origin, pathname } = baseUrl(settings.baseUrl);
  const prefix = pathname.replace(/\/+$/, "");
  const timeoutMs = Math.min(settings.timeoutMs ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
  const { fetch } = settings;
  /** @type {[string, string][]} */
  const standing = [
    ["accept", "application/json, application/problem+json, */*"],
    ["user-agent", contract.userAgent],
    // A token that was read from a file ends in a line break.
    ...credential(contract.auth, settings.token?.trim() ?? ""),
  ];
  return async (op, { target, headers: own, body }, { idempotencyKey, signal }) => {
    const texts = [...standing, ...own];
    if (typeof idempotencyKey === "string") texts.push(["idempotency-key", key(idempotencyKey)]);
    const headers = new Map(texts.map(([name, text]) => [name, bytes(text)]));
    if (signal?.aborted) throw refusal("unavailable", "The call was aborted before it was sent");

    const limit = new AbortController();
    const abort = () => limit.abort(new Error("it was aborted"));
    const timer = setTimeout(() => limit.abort(new Error("it timed out")), timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const { method } = op.rest;
      const request = {
        method,
        origin,
        target: prefix + target,
        headers,
        body,
        signal: limit.signal,
      };
      return await (fetch ? sendByFetch(request, fetch) : send(request));
    } catch (error) {
      const [where, cause] = [origin + prefix, rootCause(limit.signal.reason ?? error)];
      if (error instanceof NotSent)
        throw refusal("unavailable", `${where} was not reached: ${cause}`);
      const code = op.effect === "read" ? "unavailable" : "outcome_unknown";
      throw refusal(code, `The call was sent to ${where}, but no answer came: ${cause}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  };
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function rootCause(error) {
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? error.message : rootCause(error.cause);
}

/**
 * The text's UTF-8, with a character for each byte.
 * @param {string} text
 */
function bytes(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

/** @param {string} text */
function baseUrl(text) {
  const refuse = (/** @type {string} */ why) => refusal("invalid_input", `The base URL ${why}`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw refuse(`\`${text}\` is no http:// or https:// URL`);
  }
  if (url.username || url.password) throw refuse("can't hold a credential; give it as the token");
  if (/[?#]/.test(url.href)) throw refuse("can't have a query or a fragment");
  return url;
}

/**
 * @param {Contract["auth"]} auth
 * @param {string} token
 * @returns {[string, string][]}
 */
export function credential(auth, token) {
  if (token === "" || auth.scheme === "none") return [];
  if (auth.scheme === "basic") {
    return [["authorization", `Basic ${btoa(bytes(token.includes(":") ? token : `${token}:`))}`]];
  }
  if (hasControl(token)) throw refusal("unauthenticated", "The token holds a control character");
  if (auth.scheme !== "header") return [["authorization", `Bearer ${token}`]];
  return [[auth.header.toLowerCase(), `${auth.prefix.trim()} ${token}`.trim()]];
}

/**
 * A key goes bare, unless a server would trim or unquote it, or no header can hold it.
 * @param {string} text
 */
function key(text) {
  const plain = text.trim() === text && !/^"|\p{Cc}/u.test(text);
  return plain ? text : JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}
