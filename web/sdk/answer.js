// What a response means. Any 2xx is success, and its body is not validated.

import { BY_STATUS } from "./codes.js";
import { isObject, list, member, own } from "./contract.js";
import { parseJson } from "./json.js";
import { problem, typeOf } from "./problem.js";
import { typed } from "./values.js";
import { withHeaders } from "./wire/encode.js";
import { Slot } from "./wire/slot.js";

/** @import { Problem, Result } from "./api.js" */
/** @import { Contract, Descriptor, Json } from "./contract.js" */
/** @import { Reply } from "./transport.js" */

/**
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Reply} reply
 * @returns {Result<unknown>}
 */
export function answer(contract, op, reply) {
  const decoder = new TextDecoder();
  const lines = (/** @type {string} */ name) =>
    reply.lines(name).map((line) => decoder.decode(Uint8Array.from(line, (c) => c.charCodeAt(0))));
  const [receiptId] = lines("receipt-id");
  const replayed = lines("idempotent-replayed")[0] === "true";
  const receipt = receiptId === undefined ? { replayed } : { receiptId, replayed };
  const body = read(decoder.decode(reply.body));
  if (reply.status < 200 || reply.status > 299) {
    const found = ownProblem(contract, body) ?? foreign(op, reply.status, lines("location"), body);
    return { ok: false, problem: found, ...receipt };
  }
  if (op.task === "durable") return { ok: true, output: body, ...receipt };
  const schema = new Slot(contract.definitions, op.outputSchema ?? true);
  const whole = withHeaders(body ?? null, op.rest, schema, lines);
  return { ok: true, output: output(contract, op, whole), ...receipt };
}

/**
 * A foreign server may send a body where the record has no output.
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Json} value
 */
export function output(contract, op, value) {
  if (op.outputSchema === undefined) return undefined;
  return typed(value, new Slot(contract.definitions, op.outputSchema));
}

/** @param {string} text */
function read(text) {
  if (text.trim() === "") return undefined;
  try {
    return /** @type {Json} */ (parseJson(text));
  } catch {
    return text;
  }
}

/**
 * The problem that a body is, if a server of opgen's wrote it.
 * @param {Contract} contract
 * @param {Json | undefined} body
 * @returns {Problem | undefined}
 */
export function ownProblem(contract, body) {
  if (!isObject(body)) return undefined;
  const { type, code, status, title, errors = [], data } = body;
  const isFault = (/** @type {Json} */ fault) => typeof member(fault, "pointer") === "string";
  const formed = typeof status === "number" && typeof title === "string";
  const listed = Array.isArray(errors) && list(errors).every(isFault);
  if (typeof code !== "string" || type !== typeOf(code) || !formed || !listed) return undefined;
  const schema = new Slot(contract.definitions, own(contract.errorData, code) ?? true);
  return /** @type {Problem} */ (
    /** @type {unknown} */ (data === undefined ? body : { ...body, data: typed(data, schema) })
  );
}

/**
 * A problem by the status of a foreign error, with its body in `data`.
 * @param {Descriptor} op
 * @param {number} status
 * @param {string[]} given
 * @param {Json | undefined} data
 * @returns {Problem}
 */
function foreign(op, status, [to], data) {
  const kind =
    BY_STATUS[op.effect][status] ??
    (status >= 500 ? BY_STATUS[op.effect][500] : undefined) ??
    "unexpected_status";
  const redirects = to !== undefined && status >= 300 && status < 400;
  const detail = `The server answered ${status}${redirects ? `; the redirect to ${to} is not followed` : ""}`;
  return problem(kind, data === undefined ? { status, detail } : { status, detail, data });
}
