// Calls the service over REST with the visitor's credentials, through the TypeScript SDK's runtime.

import { contract, operations } from "./contract.js";
import { held } from "./files.js";
import { keyFor, settle } from "./keys.js";
import { visitor } from "./oauth.js";
import { sendFromPage } from "./send.js";
import { baseUrl } from "./session.js";
import { perform } from "./sdk/call.js";
import { connect } from "./sdk/connection.js";
import * as files from "./sdk/files.js";
import { refusal, refused } from "./sdk/problem.js";
import { BYTES } from "./sdk/wire/media.js";
import { Routes } from "./sdk/wire/routes.js";

/** @import { Answer } from "./sdk/answer.js" */
/** @import { Result, Secrets } from "./sdk/api.js" */
/** @import { Contract, Members } from "./sdk/contract.js" */

const errors = Object.entries(contract.errors ?? {});
/** @type {Contract} */
const table = {
  userAgent: contract.service.name,
  auth: contract.service.auth,
  // The page's own address has whatever prefix is needed.
  servers: [],
  operations: [],
  definitions: contract.$defs,
  errorData: Object.fromEntries(
    errors.flatMap(([name, { dataSchema }]) =>
      dataSchema === undefined ? [] : [[name, dataSchema]],
    ),
  ),
  errors: Object.fromEntries(errors.filter(([, one]) => one.contentType ?? one.covers)),
};
// The server that serves this page answers every route itself.
for (const op of operations.values()) delete op.bindings.rest.server;
export const routes = new Routes([...operations.values()].map((op) => op.bindings.rest));

function exchange(auth = table.auth, own = visitor()) {
  return connect(table, { baseUrl, ...own, fetch: (url, init) => sendFromPage(auth, url, init) });
}

/**
 * @typedef {object} Asking
 * @property {Secrets} [as] In place of the visitor's.
 * @property {string | undefined} [link] A next page's.
 * @property {AbortSignal | undefined} [signal]
 */

/**
 * Never retries, and gives every failure as a problem.
 * @param {string} id
 * @param {Members} input
 * @param {Asking} asking
 * @returns {Promise<Answer>}
 */
export async function ask(id, input, { as, link, signal }) {
  try {
    const op = operations.get(id);
    if (!op) throw refusal("not_found", `The service has no operation \`${id}\`.`);
    const { rest } = op.bindings;
    const service = { contract: table, routes, exchange: exchange(rest.auth, as) };
    const idempotencyKey = op.idempotency === "none" ? undefined : keyFor(id, input);
    const answer = await perform(
      service,
      { ...op, at: [], rest },
      input,
      { idempotencyKey, signal },
      { link, held },
    );
    const { result, file } = answer;
    if (idempotencyKey) settle(op, input, result);
    if (file) held.set(file.reference.id, file.content);
    return answer;
  } catch (error) {
    return { result: refused(error) };
  }
}

/**
 * @template [Output=unknown]
 * @param {string} id
 * @param {Members} [input]
 */
export async function call(id, input = {}) {
  return /** @type {Result<Output>} */ ((await ask(id, input, {})).result);
}

/** A read that takes longer is given up, so that the next one can be made. */
const PATIENCE_MS = 15_000;

/**
 * A built-in read, for a page that shows its answer.
 * @template [Output=never]
 * @param {string} id
 * @param {Members} [input]
 */
export async function look(id, input = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return /** @type {Result<Output>} */ ((await ask(id, input, { signal })).result);
}

/** @typedef {{ id: string, label?: string, bytes?: number }} Artifact */

/** @param {File} file */
export function upload(file) {
  return attempt(() => files.upload(table, exchange(), file, { label: file.name }));
}

/** @param {string} id */
export function download(id) {
  return attempt(async () => {
    const content = held.get(id) ?? (await files.download(table, exchange(), id, {})).content;
    // With its own type, a file that is HTML could be opened as a page of the console's origin.
    return new Blob([content], { type: BYTES });
  });
}

/**
 * @template Output
 * @param {() => Promise<Output>} work
 * @returns {Promise<Result<Output>>}
 */
async function attempt(work) {
  try {
    return { ok: true, output: await work(), replayed: false };
  } catch (error) {
    return refused(error);
  }
}
