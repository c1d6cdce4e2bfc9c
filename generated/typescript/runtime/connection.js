// One request, and the time that it may take. It never retries and follows no redirect.

import { authorize, current } from "./credentials.js";
import { destinations } from "./destination.js";
import { send } from "./node.js";
import { refusal } from "./problem.js";
import { Received } from "./received.js";
import { NotSent, Unreadable, send as sendByFetch } from "./transport.js";
import { toHeader } from "./wire/headers.js";
import { accepted } from "./wire/media.js";

/** @import { ClientOptions, KeyedOptions } from "./api.js" */
/** @import { Contract, Descriptor } from "./contract.js" */
/** @import { Outgoing } from "./transport.js" */

const DEFAULT_TIMEOUT_MS = 60_000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
/** An upload gets a second more than the timeout for so many of its bytes. */
const SLOWEST_BYTES_A_SECOND = 32 << 10;

/**
 * @typedef {object} Request
 * @property {string} target The path and the query, below the base URL.
 * @property {string | undefined} [link] A next page's whole path and query, in place of those.
 * @property {Map<string, string>} headers By lower-case name.
 * @property {Outgoing["body"]} [body]
 */

/**
 * Gives the head of the response. Its body must then be read or closed.
 * @typedef {(op: Descriptor, request: Request, options: Partial<KeyedOptions>) => Promise<Received>} Exchange
 */

/**
 * @param {Contract} contract
 * @param {ClientOptions} settings
 * @returns {Exchange}
 */
export function connect(contract, settings) {
  const destination = destinations(contract, settings);
  const { fetch, timeoutMs = DEFAULT_TIMEOUT_MS } = settings;
  // So that a token which can't be sent is refused at once.
  authorize(contract.auth, settings, { target: "", headers: new Map() });

  return async (op, request, { idempotencyKey, signal }) => {
    const { rest, stream = false } = op;
    const { origin, prefix, secrets } = destination(rest.server);
    const { target, headers: texts } = authorize(
      rest.auth ?? contract.auth,
      await current(contract.auth, secrets),
      {
        target: request.link ?? prefix + request.target,
        headers: new Map([
          ["accept", accepted(rest, stream)],
          ["user-agent", contract.userAgent],
          ...request.headers,
        ]),
      },
    );
    if (typeof idempotencyKey === "string") texts.set("idempotency-key", key(idempotencyKey));
    const headers = new Map([...texts].map(([name, text]) => [name, toHeader(text)]));
    if (signal?.aborted) throw refusal("unavailable", "The call was aborted before it was sent");

    const { body } = request;
    const limit = new Limit(signal);
    const failure = (/** @type {unknown} */ error) =>
      broken(op, origin + prefix, limit.signal.reason ?? error);
    const sending = body instanceof Blob ? (body.size / SLOWEST_BYTES_A_SECOND) * 1000 : 0;
    limit.allow(timeoutMs + sending);
    const outgoing = { method: rest.method, origin, target, headers, body, signal: limit.signal };
    const reply = await (fetch ? sendByFetch(outgoing, fetch) : send(outgoing)).catch(
      (/** @type {unknown} */ error) => {
        limit.end();
        throw failure(error);
      },
    );

    // A file may take any time while it moves, and a stream may also be silent.
    const isTransfer =
      body instanceof Blob || rest.responses?.some((one) => one.encoding === "raw");
    const isOpenEnded = stream && reply.status < 300;
    if (isOpenEnded) limit.allow(Infinity);
    async function* pieces() {
      const renew = () => isTransfer && !isOpenEnded && limit.allow(timeoutMs);
      try {
        renew();
        for await (const piece of reply.pieces) {
          renew();
          yield piece;
        }
      } catch (error) {
        const problem = failure(error);
        limit.close();
        throw problem;
      } finally {
        limit.end();
      }
    }
    return new Received(reply, new URL(origin + target), pieces(), {
      close: limit.close,
      check: () => {
        if (limit.signal.aborted) throw failure(undefined);
      },
    });
  };
}

/** What ends an exchange early: its time, the program's signal, or a reader that leaves. */
class Limit {
  #controller = new AbortController();
  signal = this.#controller.signal;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #given;

  /** @param {AbortSignal | undefined} given */
  constructor(given) {
    this.#given = given;
    given?.addEventListener("abort", this.close);
  }

  /** @param {number} ms From now on. */
  allow(ms) {
    clearTimeout(this.#timer);
    if (ms > LONGEST_TIMEOUT_MS) return;
    this.#timer = setTimeout(() => this.#controller.abort(new Error("it timed out")), ms);
  }

  close = () => {
    this.end();
    this.#controller.abort(new Error("it was aborted"));
  };

  end() {
    clearTimeout(this.#timer);
    this.#given?.removeEventListener("abort", this.close);
  }
}

/**
 * The problem of an exchange that gave no whole response.
 * @param {Descriptor} op
 * @param {string} where
 * @param {unknown} error
 */
function broken({ effect }, where, error) {
  // A `fetch` may quote the URL, whose query may hold a credential.
  const cause = rootCause(error).replace(/\?\S*/g, "");
  if (error instanceof NotSent) return refusal("unavailable", `${where} was not reached: ${cause}`);
  if (error instanceof Unreadable) {
    return refusal(effect === "read" ? "internal" : "outcome_unknown", cause);
  }
  const code = effect === "read" ? "unavailable" : "outcome_unknown";
  return refusal(code, `The call was sent to ${where}, but no answer came: ${cause}`);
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
 * A key goes bare, unless a server would trim or unquote it, or no header can hold it.
 * @param {string} text
 */
function key(text) {
  const plain = text.trim() === text && !/^"|\p{Cc}/u.test(text);
  return plain ? text : JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}
