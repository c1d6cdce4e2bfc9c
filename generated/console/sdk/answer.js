// What a response means. Any 2xx is success, and its body is not validated.

import { failure } from "./failure.js";
import { refusal } from "./problem.js";
import { items } from "./stream.js";
import { output } from "./values.js";
import { nextLink } from "./wire/headers.js";
import { isText } from "./wire/media.js";
import { assemble, formOf, isSuccess, readText } from "./wire/reply.js";
import { Slot } from "./wire/slot.js";

/** @import { Result } from "./api.js" */
/** @import { Contract, Descriptor, Form, Json } from "./contract.js" */
/** @import { HeldFile } from "./local.js" */
/** @import { Received } from "./received.js" */

/**
 * @typedef {object} Answer
 * @property {Result<unknown>} result
 * @property {HeldFile & { field: string | undefined }} [file] The body, if it is a file, and the
 *   output's field that refers to it. With no field, the output itself does.
 * @property {() => string} [next] Gives the path and query of the `Link` to a next page, or throws.
 */

/**
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Received} received
 * @returns {Promise<Answer>}
 */
export async function answer(contract, op, received) {
  const receiptId = received.header("receipt-id");
  const replayed = received.header("idempotent-replayed") === "true";
  const receipt = receiptId === undefined ? { replayed } : { receiptId, replayed };
  const { status, mediaType } = received;
  if (!isSuccess(op.rest, status)) {
    return { result: { ok: false, problem: await failure(contract, op, received), ...receipt } };
  }
  if (op.stream) return { result: { ok: true, output: items(contract, op, received), ...receipt } };
  if (op.task === "durable") {
    const task = received.value(await received.whole())?.value;
    return { result: { ok: true, output: task, ...receipt } };
  }
  const schema = new Slot(contract.definitions, op.outputSchema ?? true);
  const form = formOf(op.rest, status, mediaType);
  const { value, file } = await body(received, schema, form);
  const whole = assemble(op.rest, schema, form, received, file ? file.reference : value);
  const link = nextLink(received.lines("link"));
  return {
    result: { ok: true, output: output(contract, op, whole), ...receipt },
    ...(file && { file: { ...file, field: form?.body } }),
    ...(link !== undefined && { next: () => nextPage(received.url, link) }),
  };
}

/**
 * @param {Received} received
 * @param {Slot} schema
 * @param {Form | undefined} form
 * @returns {Promise<{ value?: Json, file?: HeldFile }>}
 */
async function body(received, schema, form) {
  const encoding = form?.encoding ?? "json";
  const isAttachment =
    received.header("content-disposition") !== undefined && !isText(received.mediaType);
  if (encoding === "raw" || (encoding === "json" && isAttachment)) {
    return { file: await received.file() };
  }
  const bytes = await received.whole();
  if (form?.encoding === "text") {
    const text = received.text(bytes);
    if (text !== undefined) return { value: readText(schema, form, text) };
  } else {
    const read = received.value(bytes);
    if (read !== undefined) return read;
  }
  // What is no text never goes through a string.
  return { file: await received.file(bytes) };
}

/**
 * The credentials go along, so it stays on the server that was asked. That may know itself by
 * another name, as behind a proxy.
 * @param {URL} asked
 * @param {string} link
 */
function nextPage(asked, link) {
  const next = URL.canParse(link, asked.href) ? new URL(link, asked) : undefined;
  if (next?.origin === asked.origin && next.protocol === asked.protocol)
    return next.pathname + next.search;
  if (next?.pathname === asked.pathname) return next.pathname + next.search;
  throw refusal("internal", "The next page is on another server, and is not fetched");
}
