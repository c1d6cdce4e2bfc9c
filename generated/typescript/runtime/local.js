// Files on the client's side. An input is JSON throughout, so each stands in it as a reference.

import { orBytes } from "./wire/media.js";

/** @import { Members } from "./contract.js" */

/** @typedef {Members & { id: string }} Reference */
/** @typedef {{ reference: Reference, content: Blob }} HeldFile */
/** @typedef {Map<string, Blob>} Contents By the references' ids. */

const LOCAL = "local_";

/** `crypto.randomUUID` is missing from a page that is served over plain HTTP. */
export function randomWord() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {Blob} content
 * @param {string} [label]
 * @param {string} [mediaType]
 * @returns {Reference}
 */
export function localReference(
  content,
  label = nameOf(content),
  mediaType = orBytes(content.type),
) {
  return { id: LOCAL + randomWord(), label, mediaType, bytes: content.size };
}

/**
 * Whether no server knows the id.
 * @param {string} id
 */
export function isLocal(id) {
  return id.startsWith(LOCAL);
}

/**
 * What a file is called and is: as its reference says, or else its content.
 * @param {HeldFile} file
 */
export function describe({ reference: { label, mediaType }, content }) {
  return {
    label: typeof label === "string" ? label : nameOf(content),
    mediaType: orBytes(typeof mediaType === "string" ? mediaType : content.type),
  };
}

/** @param {Blob} content */
function nameOf(content) {
  return "name" in content && typeof content.name === "string" ? content.name : "";
}
