// Where a client connects, as whom, and for how long. It never retries and follows no redirect.

import type { ClientOptions, KeyedOptions } from "./api.js";
import type { Contract, Descriptor } from "./contract.js";
import { send } from "./node.js";
import { refusal } from "./problem.js";
import { NotSent, type Outgoing, type Reply, send as sendByFetch } from "./transport.js";
import { hasControl } from "./wire/carry.js";
import type { Encoded } from "./wire/encode.js";

const DEFAULT_TIMEOUT_MS = 60_000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export type Exchange = (
  op: Descriptor,
  request: Omit<Encoded, "body"> & Pick<Outgoing, "body">,
  options: Partial<KeyedOptions>,
) => Promise<Reply>;

export function connect(contract: Contract, settings: ClientOptions): Exchange {
  const { origin, pathname } = baseUrl(settings.baseUrl);
  const prefix = pathname.replace(/\/+$/, "");
  const timeoutMs = Math.min(settings.timeoutMs ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
  const { fetch } = settings;
  const standing: [string, string][] = [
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

function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? error.message : rootCause(error.cause);
}

/** The text's UTF-8, with a character for each byte. */
function bytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

function baseUrl(text: string): URL {
  const refuse = (why: string) => refusal("invalid_input", `The base URL ${why}`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw refuse(`\`${text}\` is no http:// or https:// URL`);
  }
  if (url.username || url.password) throw refuse("can't hold a credential; give it as the token");
  if (/[?#]/.test(url.href)) throw refuse("can't have a query or a fragment");
  return url;
}

function credential(auth: Contract["auth"], token: string): [string, string][] {
  if (token === "" || auth.scheme === "none") return [];
  if (auth.scheme === "basic") {
    return [["authorization", `Basic ${btoa(bytes(token.includes(":") ? token : `${token}:`))}`]];
  }
  if (hasControl(token)) throw refusal("unauthenticated", "The token holds a control character");
  if (auth.scheme !== "header") return [["authorization", `Bearer ${token}`]];
  return [[auth.header.toLowerCase(), `${auth.prefix.trim()} ${token}`.trim()]];
}

/** A key goes bare, unless a server would trim or unquote it, or no header can hold it. */
function key(text: string): string {
  const plain = text.trim() === text && !/^"|\p{Cc}/u.test(text);
  return plain ? text : JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}
