// One exchange by Node's own client. Unlike `fetch` it never repeats a request (after a 421), keeps
// a header's lines apart, and can tell whether the server was reached.

import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";

import { NotSent } from "./transport.js";

/** @import { Outgoing, Reply } from "./transport.js" */

/**
 * @param {Outgoing} request
 * @returns {Promise<Reply>}
 */
export function send(request) {
  const { method, origin, target: path, signal } = request;
  // As bytes: Node writes the headers in the encoding of a body that is a string.
  const body = request.body === undefined ? undefined : Buffer.from(request.body);
  const headers = Object.fromEntries(request.headers);
  if (body) headers["content-length"] = String(body.length);
  const secure = origin.startsWith("https:");
  return new Promise((resolve, reject) => {
    let reached = false;
    const sent = (secure ? https : http).request(origin, { method, path, headers, signal });
    sent.on("socket", (socket) => {
      if (sent.reusedSocket) reached = true;
      else if (!socket.connecting && !secure) reached = true;
      else socket.once(secure ? "secureConnect" : "connect", () => (reached = true));
    });
    sent.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
      reject(reached ? error : new NotSent(error.message || error.code));
    });
    sent.on("response", (response) => {
      /** @param {string} header */
      const lines = (header) => response.headersDistinct[header.toLowerCase()] ?? [];
      const status = response.statusCode ?? 0;
      buffer(response).then((bytes) => resolve({ status, lines, body: bytes }), reject);
    });
    sent.end(body);
  });
}
