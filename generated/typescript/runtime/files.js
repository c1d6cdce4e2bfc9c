// Uploads and downloads. Each holds its file in memory.

import { answer } from "./answer.js";
import { connect } from "./connection.js";
import { unwrap } from "./problem.js";

/** @import { Artifact, ClientOptions, Files } from "./api.js" */
/** @import { Contract, Descriptor } from "./contract.js" */

const ROUTE = "/_ops/artifacts";

/**
 * Both count as reads, since a repeat of either is harmless.
 * @param {string} method
 * @returns {Descriptor}
 */
function route(method) {
  const rest = /** @type {const} */ ({ method, path: ROUTE, encoding: "json", fields: {} });
  const policy = /** @type {const} */ ({ effect: "read", task: "immediate", programmatic: "read" });
  return { id: "ops.artifacts", at: [], ...policy, rest, inputSchema: {}, outputSchema: true };
}

/**
 * @param {Contract} contract
 * @param {ClientOptions} options
 * @returns {Files}
 */
export function files(contract, options) {
  const exchange = connect(contract, options);
  return {
    async upload(content, { label = "", mediaType, signal } = {}) {
      const op = route("POST");
      const own = content instanceof Blob ? content.type : "";
      const request = {
        target: `${ROUTE}?${new URLSearchParams({ label }).toString()}`,
        headers: new Map([["content-type", mediaType ?? (own || "application/octet-stream")]]),
        body: content instanceof Blob ? new Uint8Array(await content.arrayBuffer()) : content,
      };
      return /** @type {Artifact} */ (
        unwrap(answer(contract, op, await exchange(op, request, { signal })))
      );
    },

    async download({ id }, { signal } = {}) {
      const op = route("GET");
      const target = `${ROUTE}/${encodeURIComponent(id)}`;
      const reply = await exchange(op, { target, headers: new Map(), body: undefined }, { signal });
      if (reply.status !== 200) unwrap(answer(contract, op, reply));
      return reply.body;
    },
  };
}
