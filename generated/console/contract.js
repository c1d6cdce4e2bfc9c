// The service's contract.json, read once before anything is shown.

import { recall } from "./session.js";
import { credential } from "./sdk/connection.js";
import { parseJson } from "./sdk/json.js";

/** @import { Contract, Json, Members, Pagination, Rest } from "./sdk/contract.js" */

/**
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} [title]
 * @property {string} [description]
 * @property {boolean | { sunset?: string, use?: string }} [deprecated]
 * @property {"read" | "mutation"} effect
 * @property {"none" | "optional" | "required"} idempotency
 * @property {"immediate" | "durable"} task
 * @property {"never" | "policy_may_require" | "human_only"} approval
 * @property {"read" | "bounded" | "direct_only"} programmatic
 * @property {"strict" | "agentic" | "mcp"} stage
 * @property {string[]} [scopes]
 * @property {"internal"} [audience]
 * @property {boolean} [anonymous]
 * @property {boolean} [destructive]
 * @property {boolean} [secret]
 * @property {boolean} [workflow]
 * @property {number | bigint} [cost]
 * @property {Pagination} [pagination]
 * @property {Members} inputSchema
 * @property {Json} [outputSchema]
 * @property {string[]} [errors]
 * @property {{ input?: Members }[]} [examples]
 * @property {{ rest: Rest, mcp?: { tool?: string }, cli?: { path?: string[] } }} bindings
 */

/**
 * @typedef {object} Document
 * @property {{ name: string, title: string, version: string, description?: string, auth: Contract["auth"] }} service
 * @property {Operation[]} operations
 * @property {Members} $defs
 */

/** @param {Record<string, string>} headers */
async function read(headers) {
  const url = new URL("contract.json", import.meta.url);
  const response = await fetch(url, { headers, cache: "no-cache" });
  return response.ok ? response.text() : undefined;
}

const forAnyone = (await read({})) ?? "";
const open = /** @type {Document} */ (parseJson(forAnyone));

/** With the internal operations, if the visitor's token is an insider's. */
async function forVisitor() {
  const headers = credential(open.service.auth, recall("token") ?? "");
  const own =
    headers.length > 0 && (await read(Object.fromEntries(headers)).catch(() => undefined));
  return own || forAnyone;
}

const text = await forVisitor();

export const contract = text === forAnyone ? open : /** @type {Document} */ (parseJson(text));

export const operations = new Map(contract.operations.filter(hasRoute).map((op) => [op.id, op]));

/**
 * A job has none, since only handlers start it.
 * @param {Operation} op
 */
function hasRoute(op) {
  return !("omit" in op.bindings.rest);
}

addEventListener("tokenchange", async () => {
  if ((await forVisitor()) !== text) location.reload();
});
