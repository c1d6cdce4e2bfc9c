// The problem that a server's error is, whether opgen made that server or not.

import { BY_STATUS } from "./codes.js";
import { isObject, list, member, own } from "./contract.js";
import { problem, typeOf } from "./problem.js";
import { typed } from "./values.js";
import { isJson, stated } from "./wire/media.js";
import { Slot } from "./wire/slot.js";

/** @import { Problem } from "./api.js" */
/** @import { Contract, Descriptor, ForeignError, Json } from "./contract.js" */
/** @import { Received } from "./received.js" */

/** From the narrowest to the widest. */
const COVERS = [undefined, "4XX", "5XX", "default"];

/**
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Received} received
 * @returns {Promise<Problem>}
 */
export async function failure(contract, op, received) {
  const { status } = received;
  const listed = foreignErrors(contract, op);
  const named = listed.find(({ name }) => name === received.header("opgen-error"));
  const [byStatus] = listed
    .filter((error) => mayHave(error, status))
    .sort((a, b) => COVERS.indexOf(a.covers) - COVERS.indexOf(b.covers));
  const error = named ?? byStatus;
  const [type] = stated(error ?? {});
  const bytes = await received.whole();
  const isText = type !== undefined && !isJson(type) && !isJson(received.mediaType);
  const body = isText ? received.text(bytes) : received.value(bytes)?.value;
  const data =
    body === undefined ? {} : { data: error ? dataOf(contract, error.name, body) : body };

  if (named) {
    const { name, title } = named;
    const hasData = own(contract.errorData, name) !== undefined;
    return { type: typeOf(name), code: name, status, title, ...(hasData && data), declared: name };
  }
  const known = ownProblem(contract, op, body);
  if (known) return known;
  const kind =
    BY_STATUS[op.effect][status] ??
    (status >= 500 ? BY_STATUS[op.effect][500] : undefined) ??
    "unexpected_status";
  // A redirect may repeat the query, and a credential in it.
  const to = status >= 300 && status < 400 && received.header("location")?.split("?")[0];
  const detail = `The server answered ${status}${to ? `; the redirect to ${to} is not followed` : ""}`;
  return problem(kind, { status, detail, ...data, ...(error && { declared: error.name }) });
}

/**
 * The problem that a value is, if a server of opgen's wrote it.
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Json | undefined} body
 * @returns {Problem | undefined}
 */
export function ownProblem(contract, op, body) {
  if (!isObject(body)) return undefined;
  const { type, code, status, title, errors = [], data } = body;
  const isFault = (/** @type {Json} */ fault) => typeof member(fault, "pointer") === "string";
  const formed = typeof status === "number" && typeof title === "string";
  const listed = Array.isArray(errors) && list(errors).every(isFault);
  if (typeof code !== "string" || type !== typeOf(code) || !formed || !listed) return undefined;
  const whole = {
    ...body,
    ...(data !== undefined && { data: dataOf(contract, code, data) }),
    ...(foreignErrors(contract, op).some(({ name }) => name === code) && { declared: code }),
  };
  return /** @type {Problem} */ (/** @type {unknown} */ (whole));
}

/**
 * @param {Contract} contract
 * @param {string} name
 * @param {Json} data
 */
function dataOf(contract, name, data) {
  return typed(data, new Slot(contract.definitions, own(contract.errorData, name) ?? true));
}

/**
 * @param {Contract} contract
 * @param {Descriptor} op
 */
function foreignErrors(contract, { errors = [] }) {
  return errors.flatMap((name) => {
    const error = own(contract.errors, name);
    return error ? [{ ...error, name }] : [];
  });
}

/**
 * @param {ForeignError} error
 * @param {number} status
 */
function mayHave({ status: usual, covers }, status) {
  const range = `${Math.floor(status / 100)}XX`;
  return status === usual || covers === range || (covers === "default" && /^[45]XX/.test(range));
}
