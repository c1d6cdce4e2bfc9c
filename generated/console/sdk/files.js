// Uploads and downloads by the service's own two routes.

import { answer } from "./answer.js";
import { connect } from "./connection.js";
import { unwrap } from "./problem.js";
import { BYTES } from "./wire/media.js";

/** @import { Artifact, CallOptions, ClientOptions, Files, UploadOptions } from "./api.js" */
/** @import { Exchange } from "./connection.js" */
/** @import { Contract, Descriptor, Form } from "./contract.js" */
/** @import { HeldFile } from "./local.js" */

const ROUTE = "/_ops/artifacts";

/**
 * Both count as reads, since a repeat of either is harmless.
 * @param {string} method
 * @param {Form[]} responses
 * @returns {Descriptor}
 */
function route(method, responses) {
  const rest = /** @type {const} */ ({
    method,
    path: ROUTE,
    encoding: "json",
    fields: {},
    responses,
  });
  const policy = /** @type {const} */ ({ effect: "read", task: "immediate", programmatic: "read" });
  return { id: "ops.artifacts", at: [], ...policy, rest, inputSchema: {}, outputSchema: true };
}

/**
 * @param {Contract} contract
 * @param {Exchange} exchange
 * @param {Blob} content
 * @param {UploadOptions} options
 */
export async function upload(contract, exchange, content, { label = "", mediaType, signal }) {
  const op = route("POST", []);
  const request = {
    target: `${ROUTE}?${new URLSearchParams({ label }).toString()}`,
    headers: new Map([["content-type", mediaType ?? (content.type || BYTES)]]),
    body: content,
  };
  const { result } = await answer(contract, op, await exchange(op, request, { signal }));
  return /** @type {Artifact} */ (unwrap(result));
}

/**
 * @param {Contract} contract
 * @param {Exchange} exchange
 * @param {string} id
 * @param {CallOptions} options
 */
export async function download(contract, exchange, id, { signal }) {
  const op = route("GET", [{ status: 200, encoding: "raw" }]);
  const request = { target: `${ROUTE}/${encodeURIComponent(id)}`, headers: new Map() };
  const { result, file } = await answer(contract, op, await exchange(op, request, { signal }));
  unwrap(result);
  return /** @type {HeldFile} */ (file);
}

/**
 * @param {Contract} contract
 * @param {ClientOptions} settings
 * @returns {Files}
 */
export function files(contract, settings) {
  const exchange = connect(contract, settings);
  return {
    async upload(content, options = {}) {
      const blob =
        content instanceof Blob ? content : new Blob([/** @type {BlobPart} */ (content)]);
      return upload(contract, exchange, blob, options);
    },

    async download({ id, content }, options = {}) {
      const blob =
        content instanceof Blob
          ? content
          : (await download(contract, exchange, id, options)).content;
      return new Uint8Array(await blob.arrayBuffer());
    },
  };
}
