// One HTTP exchange, and how `fetch` makes it. In a browser this module stands in for `node.js`.

import type { ClientOptions } from "./api.js";

/** A header's value has one character for each of its bytes, here and in the reply. */
export interface Outgoing {
  method: string;
  origin: string;
  /** The path and the query. */
  target: string;
  headers: Map<string, string>;
  body: string | Uint8Array | undefined;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  lines: (header: string) => string[];
  body: Uint8Array;
}

/** A failure that came before any byte of the request could have left. */
export class NotSent extends Error {}

/** The failures of Node's `fetch` that say so. A browser's says nothing. */
const UNREACHED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export async function send(request: Outgoing, by: ClientOptions["fetch"] = fetch): Promise<Reply> {
  const { method, body = null, signal } = request;
  const init: RequestInit = {
    method,
    headers: [...request.headers],
    body: body as string | Uint8Array<ArrayBuffer> | null,
    signal,
    redirect: "manual",
  };
  const response = await by(request.origin + request.target, init).catch((error: unknown) => {
    const code = (error as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
    throw UNREACHED.includes(code) ? new NotSent(code) : error;
  });
  return {
    status: response.status,
    lines: (header) => [response.headers.get(header) ?? []].flat(),
    body: new Uint8Array(await response.arrayBuffer()),
  };
}
