// The answer of an operation that has `stream: true`, as a program reads it.

import { ownProblem } from "./failure.js";
import { ProblemError } from "./problem.js";
import { output } from "./values.js";
import { readItems } from "./wire/events.js";
import { framing } from "./wire/media.js";

/** @import { Items } from "./api.js" */
/** @import { Contract, Descriptor } from "./contract.js" */
/** @import { Received } from "./received.js" */

/**
 * @param {Contract} contract
 * @param {Descriptor} op
 * @param {Received} received
 * @returns {Items<unknown>}
 */
export function items(contract, op, received) {
  let hasLeft = false;
  async function* read() {
    const wholeEvents = op.rest.responses?.[0]?.encoding === "event";
    const found = readItems(received.pieces, framing(received.mediaType) ?? "lines", wholeEvents);
    try {
      for await (const { item, failure } of found) {
        // One piece may hold many items, and none is wanted after an abort.
        received.check();
        const problem = ownProblem(contract, op, failure);
        if (problem) throw new ProblemError(problem);
        yield output(contract, op, item);
      }
    } catch (error) {
      if (!hasLeft) throw error;
    } finally {
      received.close();
    }
  }
  const source = read();
  /** @type {Items<unknown>} */
  const iterator = {
    next: () => source.next(),
    // A generator's own would wait for the next item, and do nothing before the first.
    return() {
      hasLeft = true;
      received.close();
      return source.return();
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}
