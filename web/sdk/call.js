// One call of an operation, from its input to its answer, with the files that it needs.

import { answer } from "./answer.js";
import { filesIn, withBody } from "./body.js";
import { isObject, list } from "./contract.js";
import { download, upload } from "./files.js";
import { describe, isLocal } from "./local.js";
import { toInput } from "./values.js";
import { encode } from "./wire/encode.js";
import { Slot } from "./wire/slot.js";

/** @import { Answer } from "./answer.js" */
/** @import { KeyedOptions } from "./api.js" */
/** @import { Exchange } from "./connection.js" */
/** @import { Contract, Descriptor, Json } from "./contract.js" */
/** @import { Contents, HeldFile, Reference } from "./local.js" */
/** @import { Routes } from "./wire/routes.js" */

/**
 * Throws a `ProblemError` where no answer came.
 * @param {{ contract: Contract, routes: Routes, exchange: Exchange }} service
 * @param {Descriptor} op
 * @param {unknown} given
 * @param {Partial<KeyedOptions>} options
 * @param {{ link?: string | undefined, held?: Contents }} more A next page, and files at hand.
 * @returns {Promise<Answer>}
 */
export async function perform({ contract, routes, exchange }, op, given, options, { link, held }) {
  const schema = new Slot(contract.definitions, op.inputSchema);
  const { signal } = options;
  /** @type {Contents} */
  const contents = new Map(held);
  const input = toInput(given, schema, contents);
  // First, so that no file goes up for an input that can't be sent.
  let encoded = encode(op, schema, routes, input);

  const carried = filesIn(encoded);
  const unknown = contents.size > 0 ? localFiles(input, contents) : [];
  const uploads = unknown.filter(({ reference }) => !carried.includes(reference));
  for (const file of uploads) {
    const { id } = await upload(contract, exchange, file.content, { ...describe(file), signal });
    for (const name of Object.keys(file.reference)) delete file.reference[name];
    file.reference.id = id;
  }
  if (uploads.length > 0) encoded = encode(op, schema, routes, input);

  const request = await withBody(op.rest, encoded, async (reference) => {
    const content = contents.get(reference.id);
    return content
      ? { reference, content }
      : download(contract, exchange, reference.id, { signal });
  });
  return answer(contract, op, await exchange(op, { ...request, link }, options));
}

/**
 * The files in a value that no server has yet.
 * @param {Json} value
 * @param {Contents} contents
 * @returns {HeldFile[]}
 */
function localFiles(value, contents) {
  if (!isObject(value)) return list(value).flatMap((item) => localFiles(item, contents));
  const content = typeof value.id === "string" && isLocal(value.id) && contents.get(value.id);
  if (content) return [{ reference: /** @type {Reference} */ (value), content }];
  return Object.values(value).flatMap((inner) => localFiles(inner, contents));
}
