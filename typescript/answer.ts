// What a response means. Any 2xx is success, and its body is not validated.

import type { Problem, Result } from "./api.js";
import {
  type Contract,
  type Descriptor,
  type Json,
  isObject,
  list,
  member,
  own,
} from "./contract.js";
import { parseJson } from "./json.js";
import { type Kind, problem, typeOf } from "./problem.js";
import type { Reply } from "./transport.js";
import { typed } from "./values.js";
import { withHeaders } from "./wire/encode.js";
import { Slot } from "./wire/slot.js";

const BY_STATUS: { [status: number]: Kind } = {
  400: "invalid_input",
  401: "unauthenticated",
  403: "forbidden",
  404: "not_found",
  405: "method_not_allowed",
  409: "conflict",
  410: "not_found",
  412: "conflict",
  413: "too_large",
  414: "too_large",
  415: "unsupported_media_type",
  422: "invalid_input",
  429: "rate_limited",
  431: "too_large",
  501: "not_implemented",
};

export function answer(contract: Contract, op: Descriptor, reply: Reply): Result<unknown> {
  const decoder = new TextDecoder();
  const lines = (name: string) =>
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

/** A foreign server may send a body where the record has no output. */
export function output(contract: Contract, op: Descriptor, value: Json): Json | undefined {
  if (op.outputSchema === undefined) return undefined;
  return typed(value, new Slot(contract.definitions, op.outputSchema));
}

function read(text: string): Json | undefined {
  if (text.trim() === "") return undefined;
  try {
    return parseJson(text) as Json;
  } catch {
    return text;
  }
}

/** The problem that a body is, if a server of opgen's wrote it. */
export function ownProblem(contract: Contract, body: Json | undefined): Problem | undefined {
  if (!isObject(body)) return undefined;
  const { type, code, status, title, errors = [], data } = body;
  const isFault = (fault: Json) => typeof member(fault, "pointer") === "string";
  const formed = typeof status === "number" && typeof title === "string";
  const listed = Array.isArray(errors) && list(errors).every(isFault);
  if (typeof code !== "string" || type !== typeOf(code) || !formed || !listed) return undefined;
  const schema = new Slot(contract.definitions, own(contract.errorData, code) ?? true);
  return (data === undefined ? body : { ...body, data: typed(data, schema) }) as unknown as Problem;
}

/** A problem by the status of a foreign error, with its body in `data`. */
function foreign(op: Descriptor, status: number, [to]: string[], data: Json | undefined): Problem {
  let kind = BY_STATUS[status] ?? "unexpected_status";
  // A proxy gives 408 and 503 also after it has passed the request on.
  if (kind === "unexpected_status" && (status === 408 || status >= 500)) {
    const ofRead = [408, 502, 503, 504].includes(status) ? "unavailable" : "internal";
    kind = op.effect === "mutation" ? "outcome_unknown" : ofRead;
  }
  const redirects = to !== undefined && status >= 300 && status < 400;
  const detail = `The server answered ${status}${redirects ? `; the redirect to ${to} is not followed` : ""}`;
  return problem(kind, data === undefined ? { status, detail } : { status, detail, data });
}
