// Reads the service's lists, whose pages may be short or empty.

import { look } from "./calls.js";
import { operations } from "./contract.js";

/** @import { Result } from "./sdk/api.js" */
/** @import { Members } from "./sdk/contract.js" */

const LARGEST_PAGE = 1000;
/** So many pages may in all bring fewer rows than were asked for. */
const MOST_SHORT_PAGES = 20;

/**
 * The rows from the input's cursor on, until there are `wanted`. `next` is there if more may follow.
 * @template Row
 * @param {string} id The operation's.
 * @param {Members} input
 * @param {number} wanted
 * @returns {Promise<Result<{ rows: Row[], next?: string | undefined }>>}
 */
export async function rowsOf(id, input, wanted) {
  const member = operations.get(id)?.pagination?.items ?? "";
  /** @type {Row[]} */
  const rows = [];
  let place = {};
  for (let left = MOST_SHORT_PAGES + wanted / LARGEST_PAGE; ; left--) {
    const limit = Math.min(wanted - rows.length, LARGEST_PAGE);
    /** @type {Result<{ [member: string]: Row[] } & { next?: string }>} */
    const result = await look(id, { ...input, ...place, limit });
    if (!result.ok) return result;
    rows.push(...(result.output[member] ?? []));
    const { next } = result.output;
    if (next === undefined || rows.length >= wanted || left <= 1)
      return { ...result, output: { rows, next } };
    place = { cursor: next };
  }
}

/**
 * The row of one thing, if the visitor may see it.
 * @template Row
 * @param {string} section
 * @param {string} id
 * @returns {Promise<Result<Row | undefined>>}
 */
export async function rowOf(section, id) {
  /** @type {Result<{ rows: Row[] }>} */
  const result = await rowsOf(`ops.${section}.list`, { id }, 1);
  return result.ok ? { ...result, output: result.output.rows[0] } : result;
}
