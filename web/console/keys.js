// Idempotency keys. A call keeps its key, even across a reload, until its answer has arrived.

import { held } from "./files.js";
import { keep, recall } from "./session.js";
import { isObject } from "./sdk/contract.js";
import { stringifyJson } from "./sdk/json.js";
import { isLocal, randomWord } from "./sdk/local.js";

/** @import { Operation } from "./contract.js" */
/** @import { Result } from "./sdk/api.js" */
/** @import { Json, Members } from "./sdk/contract.js" */

/** After these the key is still needed, even where the record lists them as its own errors. */
const OPEN = ["outcome_unknown", "in_progress", "unavailable", "rate_limited"];
/** After these the key is of no more use. */
const SPENT = [
  "already_delivered",
  "idempotency_key_reused",
  "approval_denied",
  "approval_expired",
];

/**
 * @param {string} id
 * @param {Members} input
 */
export function keyFor(id, input) {
  const name = nameOf(id, input);
  const key = recall(name) ?? `console-${randomWord()}`;
  keep(name, key);
  return key;
}

/**
 * Drops the key if this is the call's answer. A refusal says nothing about an earlier attempt.
 * @param {Operation} op
 * @param {Members} input
 * @param {Result<unknown>} result
 */
export function settle(op, input, result) {
  const code = result.ok ? "" : result.problem.code;
  if (OPEN.includes(code)) return;
  const ran = result.ok || result.replayed || result.receiptId !== undefined;
  const ownError = op.effect === "read" && op.errors?.includes(code);
  if (ran || ownError || SPENT.includes(code)) dropKey(op.id, input);
}

/**
 * @param {string} id
 * @param {Members} input
 */
export function dropKey(id, input) {
  keep(nameOf(id, input), undefined);
}

/**
 * Has a hash (FNV-1a) in place of the input, which may be large or hold a secret.
 * @param {string} id
 * @param {Members} input
 */
function nameOf(id, input) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(stringifyJson(sorted(input)))) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return `key ${id} ${hash}`;
}

/**
 * @param {Json} value
 * @returns {Json}
 */
function sorted(value) {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  // A file that is chosen again gets another id, and must get the same key.
  const file = typeof value.id === "string" && isLocal(value.id) && held.get(value.id);
  const members = file instanceof File ? { ...value, id: file.lastModified } : value;
  const entries = Object.entries(members).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([name, inner]) => [name, sorted(inner)]));
}
