// One HTTP exchange, and how `fetch` makes it. In a browser this module stands in for `node.js`.

/** @import { ClientOptions } from "./api.js" */

/**
 * A header's value has one character for each of its bytes, here and in the reply.
 * @typedef {object} Outgoing
 * @property {string} method
 * @property {string} origin
 * @property {string} target The path and the query.
 * @property {Map<string, string>} headers
 * @property {string | Uint8Array | undefined} body
 * @property {AbortSignal} signal
 */

/**
 * @typedef {object} Reply
 * @property {number} status
 * @property {(header: string) => string[]} lines
 * @property {Uint8Array} body
 */

/** A failure that came before any byte of the request could have left. */
export class NotSent extends Error {}

/** The failures of Node's `fetch` that say so. A browser's says nothing. */
const UNREACHED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/**
 * @param {Outgoing} request
 * @param {ClientOptions["fetch"]} by
 * @returns {Promise<Reply>}
 */
export async function send(request, by = fetch) {
  const { method, body = null, signal } = request;
  /** @type {RequestInit} */
  const init = {
    method,
    headers: [...request.headers],
    body: /** @type {string | Uint8Array<ArrayBuffer> | null} */ (body),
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
  return {
    status: response.status,
    lines: (header) => [response.headers.get(header) ?? []].flat(),
    body: new Uint8Array(await response.arrayBuffer()),
  };
}
