// One HTTP exchange, and how `fetch` makes it. In a browser this module stands in for `node.js`.

/** @import { ClientOptions } from "./api.js" */

/**
 * A header's value has one character for each of its bytes, here and in the reply.
 * @typedef {object} Outgoing
 * @property {string} method
 * @property {string} origin
 * @property {string} target The path and the query.
 * @property {Map<string, string>} headers
 * @property {string | Blob | undefined} body
 * @property {AbortSignal} signal
 */

/**
 * @typedef {object} Reply
 * @property {number} status
 * @property {(header: string) => string[]} lines
 * @property {AsyncIterable<Uint8Array>} pieces The body, inflated, taken only as it is read.
 */

/** A failure that came before any byte of the request could have left. */
export class NotSent extends Error {}

/** A body that came, and can't be used. */
export class Unreadable extends Error {}

/**
 * Whether a request with no body says `Content-Length: 0`, without which some servers refuse it.
 * @param {string} method
 */
export function statesLength(method) {
  return ["POST", "PUT", "PATCH"].includes(method);
}

/** The failures of Node's `fetch` that say so. A browser's says nothing. */
const UNREACHED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/**
 * @param {Outgoing} request
 * @param {ClientOptions["fetch"]} by
 * @returns {Promise<Reply>}
 */
export async function send(request, by = fetch) {
  const { method, body = statesLength(method) ? new Uint8Array() : null, signal } = request;
  /** @type {RequestInit} */
  const init = {
    method,
    headers: [...request.headers],
    body,
    signal,
    redirect: "manual",
  };
  const response = await by(request.origin + request.target, init).catch(
    (/** @type {unknown} */ error) => {
      const code =
        /** @type {{ cause?: { code?: string } } | undefined} */ (error)?.cause?.code ?? "";
      throw UNREACHED.includes(code) ? new NotSent(code) : error;
    },
  );
  const { status, headers } = response;
  /** @param {string} header */
  const lines = (header) =>
    header.toLowerCase() === "set-cookie"
      ? headers.getSetCookie()
      : [headers.get(header) ?? []].flat();
  return { status, lines, pieces: pieces(response) };
}

/**
 * Not every browser can iterate over a stream.
 * @param {Response} response
 */
async function* pieces({ body }) {
  const reader = body?.getReader();
  if (!reader) return;
  try {
    for (let next; !(next = await reader.read()).done;) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}
