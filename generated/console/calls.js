// Calls the service over REST with the visitor's token, through the TypeScript SDK's runtime.

import { contract, operations } from "./contract.js";
import { keyFor, settle } from "./keys.js";
import { baseUrl, note, recall } from "./session.js";
import { answer } from "./sdk/answer.js";
import { connect } from "./sdk/connection.js";
import { refusal, refused } from "./sdk/problem.js";
import { toInput } from "./sdk/values.js";
import { encode } from "./sdk/wire/encode.js";
import { Routes } from "./sdk/wire/routes.js";
import { Slot } from "./sdk/wire/slot.js";

/** @import { Result } from "./sdk/api.js" */
/** @import { Contract, Descriptor, Members } from "./sdk/contract.js" */

const { auth, name: userAgent } = contract.service;
/** @type {Contract} */
const table = { userAgent, auth, operations: [], definitions: contract.$defs, errorData: {} };
const routes = new Routes([...operations.values()].map((op) => op.bindings.rest));
/** A file takes as long as it takes. */
const FILE_TIMEOUT_MS = Infinity;

/**
 * @param {{ token?: string | undefined, timeoutMs?: number }} options
 * @param {RequestInit} [more]
 */
function exchange({ token = recall("token"), timeoutMs }, more) {
  // With credentials, a browser answers a refused Basic token with a login box of its own.
  const credentials = auth.scheme === "basic" ? "omit" : "same-origin";
  /** @type {(url: string, init: RequestInit) => Promise<Response>} */
  const send = (url, init) => fetch(url, { ...init, credentials, cache: "no-store", ...more });
  return connect(table, { baseUrl, token, timeoutMs, fetch: send });
}

/**
 * Never retries, and gives every failure as a problem.
 * @template [Output=unknown]
 * @param {string} id
 * @param {Members} [input]
 * @param {string} [token] In place of the visitor's.
 * @returns {Promise<Result<Output>>}
 */
export async function call(id, input = {}, token) {
  try {
    const op = operations.get(id);
    if (!op) throw refusal("not_found", `The service has no operation \`${id}\`.`);
    const descriptor = { ...op, at: [], rest: op.bindings.rest };
    const schema = new Slot(contract.$defs, op.inputSchema);
    const request = encode(descriptor, schema, routes, toInput(input, schema));
    const key = op.idempotency === "none" ? {} : { idempotencyKey: keyFor(id, input) };
    const result = answer(table, descriptor, await exchange({ token })(descriptor, request, key));
    if (key.idempotencyKey) settle(op, input, result);
    if (result.receiptId) note("receipts", result.receiptId, id);
    return /** @type {Result<Output>} */ (result);
  } catch (error) {
    return refused(error);
  }
}

/** @typedef {{ id: string, label?: string, bytes?: number }} Artifact */

/**
 * @param {File} file
 * @returns {Promise<Result<Artifact>>}
 */
export async function upload(file) {
  const target = `/_ops/artifacts?label=${encodeURIComponent(file.name)}`;
  const headers = new Map([["content-type", file.type || "application/octet-stream"]]);
  try {
    const send = exchange({ timeoutMs: FILE_TIMEOUT_MS }, { body: file });
    const reply = await send(transfer("POST"), { target, headers, body: undefined }, {});
    return /** @type {Result<Artifact>} */ (answer(table, transfer("POST"), reply));
  } catch (error) {
    return refused(error);
  }
}

/**
 * @param {string} id
 * @returns {Promise<Result<Blob>>}
 */
export async function download(id) {
  const target = `/_ops/artifacts/${encodeURIComponent(id)}`;
  try {
    const send = exchange({ timeoutMs: FILE_TIMEOUT_MS });
    const reply = await send(transfer("GET"), { target, headers: new Map(), body: undefined }, {});
    if (reply.status !== 200)
      return /** @type {Result<never>} */ (answer(table, transfer("GET"), reply));
    // With its own type, a file that is HTML could be opened as a page of the console's origin.
    const output = new Blob([reply.body.slice()], { type: "application/octet-stream" });
    return { ok: true, output, replayed: false };
  } catch (error) {
    return refused(error);
  }
}

/**
 * A file's route as an operation. It counts as a read, since either is safe to repeat.
 * @param {string} method
 * @returns {Descriptor}
 */
function transfer(method) {
  const policy = /** @type {const} */ ({ effect: "read", task: "immediate", programmatic: "read" });
  const rest = /** @type {const} */ ({ method, path: "", encoding: "json", fields: {} });
  return { id: "", at: [], ...policy, rest, inputSchema: {}, outputSchema: true };
}
