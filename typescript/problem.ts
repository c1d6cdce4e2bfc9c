// The problems that a client makes by itself, and the error that carries any problem.

import type { Fault, Problem, Result } from "./api.js";

const KINDS = {
  approval_required: [409, "A person must approve this call"],
  conflict: [409, "This conflicts with the current state"],
  forbidden: [403, "The caller may not do this"],
  internal: [500, "Internal error"],
  invalid_input: [400, "The input is not valid"],
  method_not_allowed: [405, "The path does not take this method"],
  not_found: [404, "Not found"],
  not_implemented: [501, "Not implemented"],
  outcome_unknown: [500, "The call may or may not have taken effect"],
  rate_limited: [429, "Too many calls"],
  too_large: [413, "The request is too large"],
  unauthenticated: [401, "A valid token is needed"],
  unavailable: [503, "The service is unavailable"],
  unexpected_status: [0, "The server refused the call"],
  unsupported_media_type: [415, "The body's media type is not accepted"],
} as const;

export type Kind = keyof typeof KINDS;

/** What a method rejects with. Its `try` form gives the same problem with a precise type. */
export class ProblemError extends Error {
  override readonly name = "ProblemError";
  readonly problem: Problem;
  readonly receiptId: string | undefined;

  constructor(problem: Problem, receiptId?: string) {
    const faults = (problem.errors ?? []).map((fault) => `; ${fault.pointer}: ${fault.detail}`);
    super(`${problem.code}: ${problem.detail ?? problem.title}${faults.join("")}`);
    this.problem = problem;
    this.receiptId = receiptId;
  }
}

export function typeOf(code: string): string {
  return `urn:opgen:problem:${code}`;
}

export function problem(code: Kind, more: Partial<Problem>): Problem {
  const [status, title] = KINDS[code];
  return { type: typeOf(code), code, status, title, ...more };
}

export function refusal(code: Kind, detail: string): ProblemError {
  return new ProblemError(problem(code, { detail }));
}

/** The faults in order, each once. */
export function invalid(faults: Fault[]): ProblemError {
  const keyed = new Map(faults.map((fault) => [`${fault.pointer}\0${fault.detail}`, fault]));
  const errors = [...keyed].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, fault]) => fault);
  return new ProblemError(problem("invalid_input", { errors }));
}

export function child(pointer: string, name: string | number): string {
  return `${pointer}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function unwrap<T>(result: Result<T>): T {
  if (!result.ok) throw new ProblemError(result.problem, result.receiptId);
  return result.output;
}

/** Turns a refusal into a result. Any other error is the program's own. */
export function refused(error: unknown): Result<never> {
  if (!(error instanceof ProblemError)) throw error;
  return { ok: false, problem: error.problem, replayed: false };
}
