// One exchange by Node's own client. Unlike `fetch` it never repeats a request (after a 421), keeps
// a header's lines apart, can tell whether the server was reached, and limits what it inflates.

import http from "node:http";
import https from "node:https";
import { Readable, pipeline } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";

import { NotSent, Unreadable, statesLength } from "./transport.js";

/** @import { Outgoing, Reply } from "./transport.js" */

/** Beyond this many bytes, a compressed body may grow to `MOST_RATIO` times its size. */
const ALWAYS_INFLATED = 32 << 20;
const MOST_RATIO = 100;
const INFLATERS = new Map([
  ["gzip", createGunzip],
  ["x-gzip", createGunzip],
  ["deflate", createInflate],
]);

/**
 * @param {Outgoing} request
 * @returns {Promise<Reply>}
 */
export function send(request) {
  const { method, origin, target: path, signal } = request;
  // As bytes: Node writes the headers in the encoding of a body that is a string.
  const body = typeof request.body === "string" ? Buffer.from(request.body) : request.body;
  const headers = Object.fromEntries(request.headers);
  if (body || statesLength(method)) {
    headers["content-length"] = String(body instanceof Blob ? body.size : (body?.length ?? 0));
  }
  const secure = origin.startsWith("https:");
  return new Promise((resolve, reject) => {
    let reached = false;
    const sent = (secure ? https : http).request(origin, { method, path, headers });
    // Given the signal, Node may raise its error on a socket that has no listener any more.
    signal.addEventListener("abort", () => sent.destroy());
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
      const coding = lines("content-encoding").join().trim().toLowerCase() || "identity";
      const asSent = arriving(sent, response, signal);
      const pieces = coding === "identity" ? asSent : inflated(asSent, coding);
      resolve({ status: response.statusCode ?? 0, lines, pieces });
    });
    if (!(body instanceof Blob)) return void sent.end(body);
    const content = Readable.from(body.stream(), { objectMode: false });
    content.on("error", (error) => sent.destroy(error)).pipe(sent);
    sent.on("close", () => content.destroy());
  });
}

/**
 * @param {http.ClientRequest} sent
 * @param {http.IncomingMessage} response
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Uint8Array, void, void>}
 */
async function* arriving(sent, response, signal) {
  try {
    yield* response;
    // An abort discards what has arrived, which must not pass for the body's end.
    signal.throwIfAborted();
  } catch (error) {
    // Node's iterator drops what came before a break, where a stream has its problem.
    for (let left; (left = response.read()) !== null;) yield left;
    throw error;
  } finally {
    // A server may refuse a file before all of it has left.
    if (!sent.writableEnded) sent.destroy();
  }
}

/**
 * @param {AsyncGenerator<Uint8Array, void, void>} source
 * @param {string} coding
 * @returns {AsyncGenerator<Uint8Array, void, void>}
 */
async function* inflated(source, coding) {
  const refusal = (/** @type {string} */ why) =>
    new Unreadable(`The answer can't be inflated: ${why}`);
  // An answer to HEAD names a coding and has no body.
  const first = await source.next();
  if (first.done) return;
  const inflater = INFLATERS.get(coding)?.();
  try {
    if (!inflater) throw refusal(`\`${coding}\` is neither gzip nor deflate`);
    inflater.write(first.value);
    let bytes = 0;
    for await (const piece of pipeline(source, inflater, () => {})) {
      bytes += piece.length;
      if (bytes > Math.max(ALWAYS_INFLATED, inflater.bytesWritten * MOST_RATIO)) {
        throw new Unreadable(
          `The answer inflates to over ${ALWAYS_INFLATED} bytes and ${MOST_RATIO} times its size, so it is not read`,
        );
      }
      yield piece;
    }
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    throw code?.startsWith("Z_") ? refusal(message) : error;
  }
}
