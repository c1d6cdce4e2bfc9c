// Makes a client's methods from the table of operations.

import { answer, output, ownProblem } from "./answer.js";
import type { ClientOptions, KeyedOptions, Result, Task, WaitOptions } from "./api.js";
import { type Exchange, connect } from "./connection.js";
import { type Contract, type Descriptor, type Json, member, withDefinitions } from "./contract.js";
import { type Send, items, pages, watch } from "./follow.js";
import { ProblemError, problem, refusal, refused, unwrap } from "./problem.js";
import { toInput } from "./values.js";
import { encode } from "./wire/encode.js";
import { Routes } from "./wire/routes.js";
import { Slot } from "./wire/slot.js";

type Tree = { [name: string]: unknown };
type Wait = (task: Task | string, options?: WaitOptions) => Promise<Result<unknown>>;

/** A method for every operation. */
export function client(contract: Contract, options: ClientOptions): object {
  return new Calls(contract, options, false).tree();
}

/** A method for each operation that an agent's program may call. */
export function codeModeClient(contract: Contract, options: ClientOptions): object {
  return new Calls(contract, options, true).tree();
}

/** Code mode's waiter, which sees the task's view and never its result. */
export function waitForTask(
  from: { ops: { tasks: { get: { try: Send } } } },
  task: Task | string,
  options: WaitOptions = {},
): Promise<Task> {
  return watch(from.ops.tasks.get.try, task, options);
}

/** The call that rejects, with the one that doesn't as its `try`. */
function both<A extends unknown[]>(attempt: (...args: A) => Promise<Result<unknown>>): object {
  const call = async (...args: A) => unwrap(await attempt(...args));
  return Object.assign(call, { try: (...args: A) => attempt(...args).catch(refused) });
}

class Calls {
  private readonly exchange: Exchange;
  private readonly routes: Routes;

  constructor(
    private readonly contract: Contract,
    options: ClientOptions,
    private readonly codeMode: boolean,
  ) {
    this.exchange = connect(contract, options);
    this.routes = new Routes(contract.operations.map((op) => op.rest));
  }

  tree(): object {
    const root: Tree = {};
    for (const op of this.contract.operations) {
      if (this.codeMode && op.programmatic === "direct_only") continue;
      let tree = root;
      for (const [depth, name] of op.at.entries()) {
        if (depth === op.at.length - 1) tree[name] = this.method(op);
        else if (!Object.hasOwn(tree, name)) tree[name] = {};
        tree = tree[name] as Tree;
      }
    }
    return root;
  }

  /** A poll's own problem would pass for the task's, and most of them say that nothing was done. */
  private waiter(op: Descriptor): Wait {
    const follow = this.follower(op);
    return (task, options) =>
      follow(task, options).catch((error: unknown) => {
        if (op.effect === "read" || !(error instanceof ProblemError)) throw error;
        const taskId = typeof task === "string" ? task : task.id;
        const detail = `The task ${taskId} was started, but its end was not seen (${error.message}); wait for it again`;
        const data = { taskId, cause: error.problem };
        throw new ProblemError(problem("outcome_unknown", { detail, data }));
      });
  }

  /** Gives how the task ended, and throws what kept that from being seen. */
  private follower(op: Descriptor): Wait {
    return async (task, options = {}) => {
      const { id, done } = await watch(this.builtIn("ops.tasks.get"), task, options);
      const asked = await this.builtIn("ops.tasks.result")({ id }, { signal: options.signal });
      if (!done && !asked.ok) {
        // A view has no room for the approval's id, so it comes from this refusal.
        const approvalId = member(asked.problem.data as Json, "approvalId");
        const data = { taskId: id, ...(typeof approvalId === "string" && { approvalId }) };
        const detail = `The task ${id} goes on once a person approves it`;
        const waiting = problem("approval_required", { detail, data });
        return { ok: false, problem: waiting, replayed: false };
      }
      const ended = unwrap(asked) as Json;
      const receiptId = member(ended, "receiptId");
      const receipt = { ...(typeof receiptId === "string" && { receiptId }), replayed: false };
      const failure = member(ended, "problem");
      if (failure === undefined) {
        const value = output(this.contract, op, member(ended, "output") ?? null);
        return { ok: true, output: value, ...receipt };
      }
      const detail = "The server's answer does not fit the contract";
      const known = ownProblem(this.contract, failure);
      const found = known ?? problem("outcome_unknown", { detail, data: failure });
      return { ok: false, problem: found, ...receipt };
    };
  }

  private method(op: Descriptor): object {
    const send = this.sender(op);
    const method = Object.assign(both(send), { id: op.id });
    const get = () => withDefinitions(op.inputSchema, this.contract.definitions);
    Object.defineProperty(method, "inputSchema", { get });
    if (op.task === "durable") {
      return this.codeMode ? method : Object.assign(method, { wait: both(this.waiter(op)) });
    }
    const { pagination } = op;
    if (pagination === undefined) return method;
    const paged = (input?: object, options?: KeyedOptions) =>
      pages(send, pagination, input, options);
    const listed = (input?: object, options?: KeyedOptions) =>
      items(paged(input, options), pagination);
    return Object.assign(method, { pages: paged, items: listed });
  }

  private sender(op: Descriptor): Send {
    const schema = new Slot(this.contract.definitions, op.inputSchema);
    return async (input, options = {}) => {
      const request = encode(op, schema, this.routes, toInput(input, schema));
      return answer(this.contract, op, await this.exchange(op, request, options));
    };
  }

  private builtIn(id: string): Send {
    const op = this.contract.operations.find((one) => one.id === id);
    if (op === undefined) throw refusal("not_found", `The contract has no operation \`${id}\``);
    return this.sender(op);
  }
}
