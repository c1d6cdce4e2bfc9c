// Who the visitor is to the service.

import { look } from "./calls.js";
import { contract } from "./contract.js";
import { secrets } from "./session.js";

/**
 * @typedef {object} Me
 * @property {string} name
 * @property {"human" | "agent"} kind
 * @property {string | null} tenant
 * @property {string[]} scopes
 * @property {number | bigint | null} budget
 */

/** Whether calls carry all that the service asks of a caller. */
export function isKnown() {
  return secrets() !== undefined || contract.service.auth.scheme === "none";
}

/** @returns {Promise<import("./sdk/api.js").Result<Me>>} */
export function askWho() {
  return look("ops.me");
}

/** Nothing if the visitor has not signed in, or the service does not say. */
export async function whoIfKnown() {
  const result = isKnown() ? await askWho() : undefined;
  return result?.ok ? result.output : undefined;
}
