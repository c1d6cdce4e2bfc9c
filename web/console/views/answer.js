// A call's answer, with what the visitor can do next.

import { operations } from "../contract.js";
import { button, h, link, listAddress } from "../dom.js";
import { member } from "../sdk/contract.js";
import { refused } from "../sdk/problem.js";
import { status } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { valuePanel } from "../show/value.js";
import { planView } from "./plan.js";
import { streamView } from "./stream.js";
import { taskView } from "./task.js";

/** @import { Operation } from "../contract.js" */
/** @import { Child } from "../dom.js" */
/** @import { Answer } from "../sdk/answer.js" */
/** @import { Items, Problem } from "../sdk/api.js" */
/** @import { Json, Members } from "../sdk/contract.js" */

/**
 * @typedef {Answer & { op: Operation, input: Members, page: string | undefined,
 *   stream: AbortController | undefined }} Sent
 */
/**
 * @typedef {object} Trace
 * @property {boolean} [isOpen] Whether it is not known if the call took effect.
 * @property {string} [outcome]
 * @property {string | false} [task]
 * @property {string | false} [plan]
 * @property {string | undefined} [receipt]
 */
/**
 * @typedef {object} Actions
 * @property {(input: Members, page?: string) => Promise<void>} next
 * @property {(sent: Sent) => Promise<void>} again With its key.
 * @property {(sent: Sent) => Promise<void>} anew With another.
 */

/**
 * How the call ended, and the ids by which the service knows it.
 * @param {Sent} sent
 * @returns {Trace}
 */
export function traceOf({ op, input, result }) {
  const id = result.ok && member(/** @type {Json} */ (result.output), "id");
  const isPlan = op.id.startsWith("ops.plans.");
  return {
    plan: typeof id === "string" && isPlan && String(input.id ?? id),
    task: typeof id === "string" && !isPlan && op.task === "durable" && id,
    receipt: result.receiptId,
    outcome: result.ok ? "succeeded" : result.problem.code,
    isOpen: !result.ok && ["outcome_unknown", "in_progress"].includes(result.problem.code),
  };
}

/**
 * All that is left of an answer after a reload.
 * @param {Operation} op
 * @param {Trace | undefined} trace
 * @returns {Child[]}
 */
export function traceView(op, trace) {
  if (!trace) return [h("p", { class: "hint" }, "Nothing has been sent yet.")];
  const live = followed(trace);
  const outcome = trace.isOpen
    ? unresolved(op)
    : h("p", {}, status(trace.outcome ?? "not_answered"));
  return [
    h("p", { class: "hint" }, "The last call from this tab:"),
    ...(live.length > 0 ? live : [outcome]),
    receiptLine(trace.receipt),
  ];
}

/** @param {Operation} op */
function unresolved(op) {
  const keyed = op.idempotency !== "none";
  const advice = keyed
    ? "Exactly the same input has the same key, so it runs once at most."
    : "Check what happened before you run it again.";
  const receipts = h(
    "a",
    { href: listAddress("receipts", { operation: op.id }) },
    "See the receipts",
  );
  return h(
    "div",
    { class: "notice bad" },
    h(
      "p",
      {},
      status("unknown"),
      ` It was sent, and may have taken effect. ${advice} `,
      keyed && operations.has("ops.receipts.list") && receipts,
    ),
  );
}

/**
 * @param {Trace} trace
 * @returns {Child[]}
 */
function followed({ task, plan }) {
  if (plan) return [h("p", {}, "Plan ", link("plans", plan)), planView(plan)];
  return task ? [taskView(task), h("p", { class: "hint" }, "Task ", link("tasks", task))] : [];
}

/** @param {string | undefined} id */
function receiptLine(id) {
  return id && h("p", { class: "hint" }, "Receipt ", link("receipts", id));
}

/**
 * @param {Sent} sent
 * @param {Actions} actions
 * @returns {Child[]}
 */
export function answerView(sent, actions) {
  const { result, stream } = sent;
  const shown = !result.ok
    ? [failure(sent, result, actions)]
    : stream
      ? [streamView(/** @type {Items<Json>} */ (result.output), stream)]
      : success(sent, /** @type {Json | undefined} */ (result.output), actions);
  return [
    ...shown,
    result.replayed &&
      h("p", { class: "hint" }, "This is the first answer again. The call ran once."),
    receiptLine(result.receiptId),
  ];
}

/**
 * @param {Sent} sent
 * @param {Json | undefined} output
 * @param {Actions} actions
 * @returns {Child[]}
 */
function success(sent, output, actions) {
  const { op } = sent;
  const live = followed(traceOf(sent));
  if (live.length > 0) return live;
  const outlets = Object.values(op.bindings.rest.responseFields ?? {});
  const setsCookie = outlets.some((one) => one.in === "cookie" || /^set-cookie$/i.test(one.name));
  return [
    h("p", {}, status("succeeded")),
    op.secret &&
      h(
        "p",
        { class: "notice warn" },
        "This is shown once. Copy it before you close or reload this tab.",
      ),
    output !== undefined && valuePanel("Output", output),
    setsCookie &&
      h(
        "p",
        { class: "hint" },
        "A browser keeps an answer's cookies to itself, so they are not shown.",
      ),
    nextPage(sent, output, actions),
  ];
}

/**
 * @param {Sent} sent
 * @param {Json | undefined} output
 * @param {Actions} actions
 * @returns {Child}
 */
function nextPage({ op: { pagination }, input, next: linked }, output, actions) {
  if (!pagination) return undefined;
  /** @type {(input: Members, page?: string) => HTMLElement} */
  const offer = (input, page) =>
    h(
      "div",
      { class: "actions" },
      button("Next page", () => actions.next(input, page)),
    );
  const { cursor, next } = pagination;
  if (cursor !== undefined && next !== undefined) {
    const after = member(output, next) ?? "";
    return after !== "" && offer({ ...input, [cursor]: after });
  }
  try {
    return linked && offer(input, linked());
  } catch (error) {
    const result = refused(error);
    return !result.ok && problemView(result.problem);
  }
}

/**
 * @param {Sent} sent
 * @param {{ problem: Problem, receiptId?: string }} result
 * @param {Actions} actions
 */
function failure(sent, { problem, receiptId }, actions) {
  const { op } = sent;
  const again = button("Send again", () => actions.again(sent), { class: "primary" });
  /** @type {(text: string, ...buttons: Child[]) => HTMLElement} */
  const advised = (text, ...buttons) =>
    problemView(problem, h("p", {}, text), h("div", { class: "actions" }, ...buttons));
  switch (problem.code) {
    case "outcome_unknown": {
      if (op.idempotency === "none")
        return advised("It has no key, so check what happened before you run it again.");
      if (!receiptId)
        return advised(
          "Sending it again is safe: it has the same key, so it runs once at most.",
          again,
        );
      const anew = button("Run it as a new call", () => actions.anew(sent), {
        class: "danger",
      });
      return advised(
        "The service can't tell either. Check what happened before you run it a second time.",
        anew,
      );
    }
    case "approval_required":
      return advised(
        "Nothing has happened yet. Send it again once a person has approved it.",
        again,
      );
    case "in_progress":
    case "rate_limited":
    case "unavailable":
      return advised("Try the same call later.", again);
    default:
      return problemView(problem);
  }
}
