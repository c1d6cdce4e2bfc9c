// Reads the pages of the inbox.

import { call } from "./calls.js";

/** @import { Result } from "./sdk/api.js" */

export const PAGE = 100;

/**
 * The first approvals, until there are `wanted`. `next` is there if more may follow.
 * @template Approval
 * @param {number} wanted
 * @param {string} [id] Of the only one that counts.
 * @returns {Promise<Result<{ approvals: Approval[], next?: string }>>}
 */
export async function waiting(wanted, id) {
  /** @type {Approval[]} */
  const approvals = [];
  /** @type {{ cursor?: string }} */
  let input = {};
  for (;;) {
    /** @type {Result<{ approvals: (Approval & { id: string })[], next?: string }>} */
    const result = await call("ops.approvals.list", input);
    if (!result.ok) return result;
    approvals.push(...result.output.approvals.filter((one) => (id ?? one.id) === one.id));
    const { next } = result.output;
    if (next === undefined || approvals.length >= wanted) {
      return { ...result, output: { ...result.output, approvals } };
    }
    input = { cursor: next };
  }
}
