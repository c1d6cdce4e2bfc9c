// The request bodies that hold files. Each is a `Blob`, so a file on disk is read as it is sent.

import { describe, randomWord } from "./local.js";
import { attachment } from "./wire/headers.js";
import { JSON_TYPE, MULTIPART, forFile } from "./wire/media.js";

/** @import { Request } from "./connection.js" */
/** @import { Rest } from "./contract.js" */
/** @import { HeldFile, Reference } from "./local.js" */
/** @import { Encoded } from "./wire/encode.js" */

/**
 * The files whose content the body carries.
 * @param {Encoded} encoded
 */
export function filesIn({ body }) {
  if (typeof body !== "object") return [];
  if (!Array.isArray(body)) return [body.file];
  return body.flatMap((part) => ("file" in part ? [part.file] : []));
}

/**
 * @param {Rest} rest
 * @param {Encoded} encoded
 * @param {(reference: Reference) => Promise<HeldFile>} atHand
 * @returns {Promise<Request>}
 */
export async function withBody(rest, { target, headers, body }, atHand) {
  if (typeof body !== "object") return { target, headers, body };
  if (!Array.isArray(body)) {
    const file = await atHand(body.file);
    const { label, mediaType } = describe(file);
    if (!headers.has("content-disposition")) headers.set("content-disposition", attachment(label));
    headers.set("content-type", forFile(rest, mediaType));
    return { target, headers, body: file.content };
  }
  // `FormData` would change a text's line breaks, and can't give a part a type without a file's name.
  const boundary = randomWord();
  /** @type {BlobPart[]} */
  const pieces = [];
  for (const part of body) {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(part.name)}`;
    if ("file" in part) {
      const file = await atHand(part.file);
      const { label, mediaType } = describe(file);
      const about = `; filename=${quoted(label || "file")}\r\nContent-Type: ${mediaType}`;
      pieces.push(`${head}${about}\r\n\r\n`, file.content, "\r\n");
    } else {
      const about = part.isJson ? `\r\nContent-Type: ${JSON_TYPE}` : "";
      pieces.push(`${head}${about}\r\n\r\n${part.text}\r\n`);
    }
  }
  headers.set("content-type", `${MULTIPART}; boundary=${boundary}`);
  return { target, headers, body: new Blob([...pieces, `--${boundary}--\r\n`]) };
}

/**
 * A name is escaped as browsers do it.
 * @param {string} name
 */
function quoted(name) {
  return `"${name.replace(/["\r\n\\]/g, (sign) => encodeURIComponent(sign))}"`;
}
