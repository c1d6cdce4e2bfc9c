// The service's contract.json, read once before anything is shown.

import { visitor } from "./oauth.js";
import { sendFromPage } from "./send.js";
import { authorize, current } from "./sdk/credentials.js";
import { parseJson } from "./sdk/json.js";
import { toHeader } from "./sdk/wire/headers.js";

/** @import { Auth, ForeignError, Json, Members, Pagination, Rest } from "./sdk/contract.js" */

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
 * @property {boolean} [stream]
 * @property {string[]} [scopes]
 * @property {string[][]} [anyScopes]
 * @property {"internal"} [audience]
 * @property {boolean} [anonymous]
 * @property {boolean} [destructive]
 * @property {boolean} [secret]
 * @property {boolean} [workflow]
 * @property {number | bigint} [cost]
 * @property {{ deny?: { reason: string }[], hold?: string, price?: string }} [rules]
 * @property {string} [rateLimit]
 * @property {Pagination} [pagination]
 * @property {Members} inputSchema
 * @property {Json} [outputSchema]
 * @property {string[]} [errors]
 * @property {{ input?: Members, output?: Json, error?: string, data?: Json }[]} [examples]
 * @property {string[]} [formerly]
 * @property {boolean} [recover]
 * @property {{ rest: Rest, mcp?: { tool?: string }, cli?: { path?: string[], flags?: { [field: string]: string } } }} bindings
 */

/**
 * @typedef {object} Document
 * @property {{ name: string, title: string, version: string, description?: string, auth: Auth }} service
 * @property {Operation[]} operations
 * @property {{ [name: string]: ForeignError & { dataSchema?: Json } }} [errors]
 * @property {Members} $defs
 */

const address = new URL("contract.json", import.meta.url).href;

/** @param {Response} response */
const read = (response) => (response.ok ? response.text() : undefined);

const [forAnyone = "", renamed = "{}"] = await Promise.all(
  [address, new URL("methods.json", address)].map((url) =>
    fetch(url, { cache: "no-cache" }).then(read),
  ),
);

/** @type {{ [id: string]: string }} The SDK's methods that are not spelt as their ids. */
export const methods = JSON.parse(renamed);

const open = /** @type {Document} */ (parseJson(forAnyone));

/** With the internal operations, if the visitor's token is an insider's. */
async function forVisitor() {
  const { auth } = open.service;
  const secrets = await current(auth, visitor()).catch(() => ({}));
  const { target, headers } = authorize(auth, secrets, {
    target: address,
    headers: new Map(),
  });
  if (target === address && headers.size === 0) return forAnyone;
  const init = {
    headers: Object.fromEntries([...headers].map(([name, text]) => [name, toHeader(text)])),
  };
  const own = await sendFromPage(auth, target, init)
    .then(read)
    .catch(() => undefined);
  return own || forAnyone;
}

const text = await forVisitor();

export const contract = text === forAnyone ? open : /** @type {Document} */ (parseJson(text));

/** Those that a client can call. */
export const operations = new Map(contract.operations.filter(hasRoute).map((op) => [op.id, op]));

/** Jobs too. */
export const described = new Map(contract.operations.map((op) => [op.id, op]));

/**
 * A mutation is, unless its record says otherwise. MCP hosts are told the same.
 * @param {Operation} op
 */
export function isDestructive(op) {
  return op.destructive ?? op.effect === "mutation";
}

/** @param {Operation} op */
export function authOf(op) {
  return op.bindings.rest.auth ?? contract.service.auth;
}

/** The service's `auth`, and that of each route which has its own. */
export const auths = [
  contract.service.auth,
  ...[...operations.values()].flatMap((op) => op.bindings.rest.auth ?? []),
];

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
