// Uploads and downloads. Each holds its file in memory.

import { answer } from "./answer.js";
import type { Artifact, ClientOptions, Files } from "./api.js";
import { connect } from "./connection.js";
import type { Contract, Descriptor } from "./contract.js";
import { unwrap } from "./problem.js";

const ROUTE = "/_ops/artifacts";

/** Both count as reads, since a repeat of either is harmless. */
function route(method: string): Descriptor {
  const rest = { method, path: ROUTE, encoding: "json", fields: {} } as const;
  const policy = { effect: "read", task: "immediate", programmatic: "read" } as const;
  return { id: "ops.artifacts", at: [], ...policy, rest, inputSchema: {}, outputSchema: true };
}

export function files(contract: Contract, options: ClientOptions): Files {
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
      return unwrap(answer(contract, op, await exchange(op, request, { signal }))) as Artifact;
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
