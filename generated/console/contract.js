// The service's contract.json, read once before anything is shown.

import { parseJson } from "./sdk/json.js";

/** @import { Contract, Json, Members, Pagination, Rest } from "./sdk/contract.js" */

/**
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} [title]
 * @property {string} [description]
 * @property {boolean} [deprecated]
 * @property {"read" | "mutation"} effect
 * @property {"none" | "required"} idempotency
 * @property {"immediate" | "durable"} task
 * @property {"never" | "policy_may_require" | "human_only"} approval
 * @property {"read" | "bounded" | "direct_only"} programmatic
 * @property {"strict" | "agentic" | "mcp"} stage
 * @property {string[]} [scopes]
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

const response = await fetch(new URL("contract.json", import.meta.url));

export const contract = /** @type {Document} */ (parseJson(await response.text()));

export const operations = new Map(contract.operations.map((op) => [op.id, op]));
