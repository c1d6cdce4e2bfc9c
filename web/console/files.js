// The files that the pages hold: those chosen for a body, and those that came as one.

import { localReference } from "./sdk/local.js";

/** @import { Contents } from "./sdk/local.js" */

/** @type {Contents} */
export const held = new Map();

/**
 * Gives the reference that stands for the file in an input.
 * @param {File} file
 */
export function hold(file) {
  const reference = localReference(file);
  held.set(reference.id, file);
  return reference;
}
