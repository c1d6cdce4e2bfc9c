// A response, and its body as pieces, as a text, as a value or as a file.

import { isObject } from "./contract.js";
import { parseJson } from "./json.js";
import { localReference } from "./local.js";
import { fileName, fromHeader } from "./wire/headers.js";
import { isText, orBytes, parameter } from "./wire/media.js";
import { unescape } from "./wire/text.js";

/** @import { Json } from "./contract.js" */
/** @import { HeldFile, Reference } from "./local.js" */
/** @import { Reply } from "./transport.js" */

export class Received {
  /**
   * @param {Reply} reply
   * @param {URL} url What was asked for. Its query may hold a credential.
   * @param {AsyncIterable<Uint8Array>} pieces Fails with a `ProblemError`.
   * @param {{ close: () => void, check: () => void }} control `check` throws once it is aborted.
   */
  constructor(reply, url, pieces, { close, check }) {
    this.status = reply.status;
    this.lines = (/** @type {string} */ name) => reply.lines(name).map(fromHeader);
    this.url = url;
    this.pieces = pieces;
    this.close = close;
    this.check = check;
    this.mediaType = this.lines("content-type")[0] ?? "";
  }

  /** @param {string} name */
  header(name) {
    return this.lines(name)[0];
  }

  async whole() {
    const pieces = await this.#all();
    const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let at = 0;
    for (const piece of pieces) {
      bytes.set(piece, at);
      at += piece.length;
    }
    return bytes;
  }

  async #all() {
    const pieces = [];
    for await (const piece of this.pieces) pieces.push(piece);
    return /** @type {Uint8Array<ArrayBuffer>[]} */ (pieces);
  }

  /**
   * By the charset that the response states. Nothing if the bytes are no text in it.
   * @param {Uint8Array} bytes
   */
  text(bytes) {
    const decoder = decoderFor(marked(bytes) ?? parameter(this.mediaType, "charset"));
    try {
      // In one step, some versions of Node read windows-1252 as ISO 8859-1.
      const stream = decoder.encoding !== "utf-8";
      return decoder.decode(bytes, { stream }) + decoder.decode();
    } catch {
      return undefined;
    }
  }

  /**
   * JSON, or else text; no `value` for an empty body. Nothing if it is neither.
   * @param {Uint8Array} bytes
   * @returns {{ value?: Json } | undefined}
   */
  value(bytes) {
    const text = this.text(bytes);
    if (text === undefined) return undefined;
    if (text.trim() === "") return {};
    try {
      return { value: /** @type {Json} */ (parseJson(text)) };
    } catch {
      return this.mediaType === "" || isText(this.mediaType) ? { value: text } : undefined;
    }
  }

  /**
   * A server of opgen's gives the reference. For another it is made from the headers.
   * @param {Uint8Array<ArrayBuffer>} [bytes] The body, if it has been read.
   * @returns {Promise<HeldFile>}
   */
  async file(bytes) {
    const type = orBytes(this.mediaType);
    const content = new Blob(bytes ? [bytes] : await this.#all(), { type });
    const last = this.url.pathname.split("/").at(-1) ?? "";
    const label = fileName(this.header("content-disposition") ?? "") ?? unescape(last) ?? last;
    const given = referenceIn(this.header("opgen-artifact") ?? "");
    return { reference: given ?? localReference(content, label, type), content };
  }
}

/** @param {string} header */
function referenceIn(header) {
  try {
    const value = /** @type {Json} */ (parseJson(decodeURIComponent(header)));
    if (isObject(value) && typeof value.id === "string") return /** @type {Reference} */ (value);
  } catch {
    // It is as good as absent.
  }
  return undefined;
}

/**
 * The charset that a byte order mark gives, which counts before a stated one.
 * @param {Uint8Array} bytes
 */
function marked([a, b, c]) {
  if (a === 0xff && b === 0xfe) return "utf-16le";
  if (a === 0xfe && b === 0xff) return "utf-16be";
  return a === 0xef && b === 0xbb && c === 0xbf ? "utf-8" : undefined;
}

function decoderFor(charset = "utf-8") {
  try {
    return new TextDecoder(charset, { fatal: true });
  } catch {
    return new TextDecoder("utf-8", { fatal: true });
  }
}
