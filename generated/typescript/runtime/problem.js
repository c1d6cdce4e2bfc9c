// The problems that a client makes by itself, and the error that carries any problem.

import { KINDS } from "./codes.js";

export { KINDS };

/** @import { Fault, Problem, Result } from "./api.js" */
/** @import { Kind } from "./codes.js" */

/** What a method rejects with. Its `try` form gives the same problem with a precise type. */
export class ProblemError extends Error {
  name = "ProblemError";

  /**
   * @param {Problem} problem
   * @param {string} [receiptId]
   */
  constructor(problem, receiptId) {
    const faults = (problem.errors ?? []).map((fault) => `; ${fault.pointer}: ${fault.detail}`);
    super(`${problem.code}: ${problem.detail ?? problem.title}${faults.join("")}`);
    this.problem = problem;
    this.receiptId = receiptId;
  }
}

/** @param {string} code */
export function typeOf(code) {
  return `urn:opgen:problem:${code}`;
}

/**
 * @param {Kind} code
 * @param {Partial<Problem>} more
 * @returns {Problem}
 */
export function problem(code, more) {
  const [status, title] = KINDS[code];
  return { type: typeOf(code), code, status, title, ...more };
}

/**
 * @param {Kind} code
 * @param {string} detail
 */
export function refusal(code, detail) {
  return new ProblemError(problem(code, { detail }));
}

/**
 * The faults in order, each once.
 * @param {Fault[]} faults
 */
export function invalid(faults) {
  const keyed = new Map(faults.map((fault) => [`${fault.pointer}\0${fault.detail}`, fault]));
  const errors = [...keyed].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, fault]) => fault);
  return new ProblemError(problem("invalid_input", { errors }));
}

/**
 * @param {string} pointer
 * @param {string | number} name
 */
export function child(pointer, name) {
  return `${pointer}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/**
 * @template T
 * @param {Result<T>} result
 */
export function unwrap(result) {
  if (!result.ok) throw new ProblemError(result.problem, result.receiptId);
  return result.output;
}

/**
 * Turns a refusal into a result. Any other error is the program's own.
 * @param {unknown} error
 * @returns {Result<never>}
 */
export function refused(error) {
  if (!(error instanceof ProblemError)) throw error;
  return { ok: false, problem: error.problem, replayed: false };
}
