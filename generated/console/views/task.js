// A task, followed to its end.

import { call, look } from "../calls.js";
import { button, fill, h, link, loading, refill } from "../dom.js";
import { status } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { valuePanel } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Problem, Result, Task } from "../sdk/api.js" */
/** @import { Json } from "../sdk/contract.js" */
/** @typedef {{ output?: Json, problem?: Problem, receiptId?: string }} Ending */
/** @typedef {{ done: number, total: number | null, text: string }} Progress */

/** @param {string} id */
export function taskView(id) {
  const state = h("div", { class: "stack", "aria-live": "polite" }, loading());
  const cancel = canceller(id, "Cancel the task");
  const element = h("div", { class: "stack" }, state);

  /** @param {Result<Task>} result */
  function show(result) {
    if (!result.ok) return fill(state, unseen(result.problem));
    const task = result.output;
    const inbox = h("a", { href: "#/approvals" }, "Open the approvals");
    fill(
      state,
      h("p", {}, status(task.status)),
      task.needsPerson && h("p", {}, "It waits for a person. ", inbox),
      task.status === "running" && progressView(id),
    );
    if (!task.done) return void (cancel.isConnected || element.append(cancel));
    refill(element, state, resultView(id));
    return "done";
  }
  void watch(element, () => look("ops.tasks.get", { id }), show);
  return element;
}

/**
 * A poll's own problem, which must not pass for the task's.
 * @param {Problem} problem
 */
function unseen(problem) {
  const advice = "The task could not be read. That says nothing of whether it has taken effect.";
  return problemView(problem, h("p", {}, advice));
}

/**
 * What the handler has last said. A view has no room for it, so it is in the problem of the result.
 * @param {string} id
 */
function progressView(id) {
  const element = h("div", { class: "stack" });

  async function ask() {
    const result = await look("ops.tasks.result", { id });
    const data = /** @type {{ progress?: Progress } | undefined} */ (
      result.ok ? undefined : result.problem.data
    );
    return /** @type {Result<Progress | null>} */ ({ ok: true, output: data?.progress ?? null });
  }

  /** @param {Result<Progress | null>} result */
  function show(result) {
    if (!result.ok || !result.output) return fill(element);
    const { done, total, text } = result.output;
    const count = total === null ? `${done}` : `${done} of ${total}`;
    const amount = total === null ? {} : { value: `${done}`, max: `${total}` };
    const bar = h("progress", { "aria-label": "Progress", ...amount });
    fill(element, h("p", {}, bar, " ", text ? `${count}: ${text}` : count));
  }

  void watch(element, ask, show);
  return element;
}

/** @param {string} id */
function resultView(id) {
  const element = h("div", { class: "stack" });
  /** @param {Result<Ending>} result */
  function show(result) {
    if (!result.ok) return fill(element, unseen(result.problem));
    fill(element, ...ending(result.output));
    return "done";
  }
  void watch(element, () => look("ops.tasks.result", { id }), show);
  return element;
}

/**
 * How a task or a plan's node ended.
 * @param {Ending} how
 */
export function ending({ output, problem, receiptId }) {
  return [
    output !== undefined && output !== null && valuePanel("Output", output),
    problem && problemView(problem),
    receiptId && h("p", { class: "hint" }, "Receipt ", link("receipts", receiptId)),
  ];
}

/**
 * @param {string} id
 * @param {string} label
 */
export function canceller(id, label) {
  async function cancel() {
    const result = await call("ops.tasks.cancel", { id });
    const asked = h("p", { class: "hint" }, "Asked to stop. What finishes anyway has succeeded.");
    refill(element, ...(result.ok ? [asked] : [problemView(result.problem), action]));
  }
  const action = h("div", { class: "actions" }, button(label, cancel, { class: "danger" }));
  const element = h("div", { class: "stack" }, action);
  return element;
}
