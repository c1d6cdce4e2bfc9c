// Makes a client's methods from the table of operations.

import { perform } from "./call.js";
import { connect } from "./connection.js";
import { member, withDefinitions } from "./contract.js";
import { ownProblem } from "./failure.js";
import { items, pages, watch } from "./follow.js";
import { ProblemError, problem, refusal, refused, unwrap } from "./problem.js";
import { output } from "./values.js";
import { Routes } from "./wire/routes.js";

/** @import { Answer } from "./answer.js" */
/** @import { ClientOptions, KeyedOptions, Result, Task, WaitOptions } from "./api.js" */
/** @import { Contract, Descriptor, Json } from "./contract.js" */
/** @import { Send } from "./follow.js" */

/** @typedef {{ [name: string]: unknown }} Tree */
/** @typedef {(task: Task | string, options?: WaitOptions) => Promise<Result<unknown>>} Wait */

/**
 * A method for every operation.
 * @param {Contract} contract
 * @param {ClientOptions} options
 */
export function client(contract, options) {
  return new Calls(contract, options, false).tree();
}

/**
 * A method for each operation that an agent's program may call.
 * @param {Contract} contract
 * @param {ClientOptions} options
 */
export function codeModeClient(contract, options) {
  return new Calls(contract, options, true).tree();
}

/**
 * Code mode's waiter, which sees the task's view and never its result.
 * @param {{ ops: { tasks: { get: { try: Send } } } }} from
 * @param {Task | string} task
 * @param {WaitOptions} options
 */
export function waitForTask(from, task, options = {}) {
  return watch(from.ops.tasks.get.try, task, options);
}

/**
 * The call that rejects, with the one that doesn't as its `try`.
 * @template {unknown[]} A
 * @param {(...args: A) => Promise<Result<unknown>>} attempt
 */
function both(attempt) {
  const call = async (/** @type {A} */ ...args) => unwrap(await attempt(...args));
  return Object.assign(call, {
    try: (/** @type {A} */ ...args) => attempt(...args).catch(refused),
  });
}

/**
 * The result, in which the reference to a file that came as the body has its `content`.
 * @param {Answer} answer
 * @returns {Result<unknown>}
 */
function withContent({ result, file }) {
  if (result.ok && file) {
    const whole = /** @type {Json | undefined} */ (result.output);
    const reference = file.field === undefined ? whole : member(whole, file.field);
    if (reference) Object.assign(reference, { content: file.content });
  }
  return result;
}

class Calls {
  /**
   * @param {Contract} contract
   * @param {ClientOptions} options
   * @param {boolean} codeMode
   */
  constructor(contract, options, codeMode) {
    this.contract = contract;
    this.codeMode = codeMode;
    this.exchange = connect(contract, options);
    this.routes = new Routes(contract.operations.map((op) => op.rest));
  }

  tree() {
    /** @type {Tree} */
    const root = {};
    for (const op of this.contract.operations) {
      if (this.codeMode && op.programmatic === "direct_only") continue;
      let tree = root;
      for (const [depth, name] of op.at.entries()) {
        if (depth === op.at.length - 1) tree[name] = this.method(op);
        else if (!Object.hasOwn(tree, name)) tree[name] = {};
        tree = /** @type {Tree} */ (tree[name]);
      }
    }
    return root;
  }

  /**
   * A poll's own problem would pass for the task's, and most of them say that nothing was done.
   * @param {Descriptor} op
   * @returns {Wait}
   */
  waiter(op) {
    const follow = this.follower(op);
    return (task, options) =>
      follow(task, options).catch((/** @type {unknown} */ error) => {
        if (op.effect === "read" || !(error instanceof ProblemError)) throw error;
        const taskId = typeof task === "string" ? task : task.id;
        const detail = `The task ${taskId} was started, but its end was not seen (${error.message}); wait for it again`;
        const data = { taskId, cause: error.problem };
        throw new ProblemError(problem("outcome_unknown", { detail, data }));
      });
  }

  /**
   * Gives how the task ended, and throws what kept that from being seen.
   * @param {Descriptor} op
   * @returns {Wait}
   */
  follower(op) {
    return async (task, options = {}) => {
      const { id, done } = await watch(this.builtIn("ops.tasks.get"), task, options);
      const asked = await this.builtIn("ops.tasks.result")({ id }, { signal: options.signal });
      if (!done && !asked.ok) {
        // A view has no room for the approval's id, so it comes from this refusal.
        const known = /** @type {Json} */ (asked.problem.data);
        const named = ["approvalId", "approvalUrl"].map((name) => [name, member(known, name)]);
        const data = { taskId: id, ...Object.fromEntries(named.filter(([, one]) => one)) };
        const detail = `The task ${id} goes on once a person approves it`;
        const waiting = problem("approval_required", { detail, data });
        return { ok: false, problem: waiting, replayed: false };
      }
      const ended = /** @type {Json} */ (unwrap(asked));
      const receiptId = member(ended, "receiptId");
      const receipt = { ...(typeof receiptId === "string" && { receiptId }), replayed: false };
      const failure = member(ended, "problem");
      if (failure === undefined) {
        const value = output(this.contract, op, member(ended, "output") ?? null);
        return { ok: true, output: value, ...receipt };
      }
      const detail = "The server's answer does not fit the contract";
      const known = ownProblem(this.contract, op, failure);
      const found = known ?? problem("outcome_unknown", { detail, data: failure });
      return { ok: false, problem: found, ...receipt };
    };
  }

  /** @param {Descriptor} op */
  method(op) {
    const send = this.sender(op);
    const method = Object.assign(both(send), { id: op.id });
    const get = () => withDefinitions(op.inputSchema, this.contract.definitions);
    Object.defineProperty(method, "inputSchema", { get });
    if (op.task === "durable") {
      return this.codeMode ? method : Object.assign(method, { wait: both(this.waiter(op)) });
    }
    const { pagination } = op;
    if (pagination === undefined) return method;
    /**
     * @param {object} [input]
     * @param {KeyedOptions} [options]
     */
    const paged = (input, options) =>
      pages(
        (page, keyed, link) => perform(this, op, page, keyed, { link }),
        pagination,
        input,
        options,
      );
    /**
     * @param {object} [input]
     * @param {KeyedOptions} [options]
     */
    const listed = (input, options) => items(paged(input, options), pagination);
    return Object.assign(method, { pages: paged, items: listed });
  }

  /**
   * @param {Descriptor} op
   * @returns {Send}
   */
  sender(op) {
    return async (input, options = {}) => withContent(await perform(this, op, input, options, {}));
  }

  /**
   * @param {string} id
   * @returns {Send}
   */
  builtIn(id) {
    const op = this.contract.operations.find((one) => one.id === id);
    if (op === undefined) throw refusal("not_found", `The contract has no operation \`${id}\``);
    return this.sender(op);
  }
}
