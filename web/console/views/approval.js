// One held call: what is asked, deciding it, and what has become of it.

import { call, look } from "../calls.js";
import { described } from "../contract.js";
import { address, busy, button, fill, h, link, newId, prose, refill } from "../dom.js";
import { rowOf } from "../rows.js";
import { stringifyJson } from "../sdk/json.js";
import { credits, status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text, valuePanel } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Row } from "../lists/list.js" */
/** @import { Result, Task } from "../sdk/api.js" */
/** @import { Members } from "../sdk/contract.js" */

/**
 * @typedef {Row & { operation: string, input: Members, createdAt: string, expiresAt: string,
 *   rule?: string, nodeId?: string, reviewer?: string, reason?: string, decidedAt?: string }} Approval
 */

const LONGEST_REASON = 1000;
const PAUSE_MS = 2000;

/**
 * @param {Approval} approval
 * @param {boolean} isInList
 */
export function approvalCard(approval, isInList) {
  const { id, operation, caller, input, price, rule, planId, nodeId } = approval;
  const fault = h("div");
  const footer = h("div", { class: "stack verdict", "aria-live": "polite" });
  let shown = approval;
  let isFollowed = false;

  /** @param {Approval | undefined} now Nothing once it is no longer the visitor's to see. */
  function show(now) {
    // An answer that was on its way while the visitor decided.
    if (now?.status === "pending" || (now && stringifyJson(now) === stringifyJson(shown))) return;
    // It keeps its height, so the cards below stay where they are.
    if (isInList) footer.style.height = `${footer.getBoundingClientRect().height}px`;
    refill(footer, ...(now ? outcome(now) : [h("p", {}, status("no_longer_waiting"))]));
    if (footer.scrollHeight > footer.clientHeight) footer.tabIndex = 0;
    shown = now ?? shown;
  }

  /** Keeps it current by its id, for as long as it can change. */
  function follow() {
    if (isFollowed) return;
    isFollowed = true;
    /** @param {Result<Approval | undefined>} result */
    function update(result) {
      if (!result.ok) return undefined;
      const now = result.output;
      show(now);
      return !now || now.receiptId || ["denied", "closed"].includes(now.status)
        ? "done"
        : undefined;
    }
    void watch(element, () => rowOf("approvals", id), update, PAUSE_MS);
  }

  /** @type {(verdict: "approve" | "deny", reason: string) => Promise<void>} */
  async function judge(verdict, reason) {
    /** @type {Result<Approval>} */
    const result = await call(`ops.approvals.${verdict}`, { id, ...(reason && { reason }) });
    fill(fault, !result.ok && problemView(result.problem));
    if (result.ok) show(result.output);
    follow();
  }
  fill(footer, ...(approval.status === "pending" ? choices(approval, judge) : outcome(approval)));
  const element = h(
    "article",
    { class: "card approval stack", "aria-label": `${caller} asks to run ${operation}` },
    h(
      "div",
      {},
      h(
        "div",
        { class: "title apart" },
        h("h2", {}, text(caller), h("span", {}, " asks to run "), link("operations", operation)),
        h("strong", { class: "price" }, credits(price)),
      ),
      h("p", { class: "hint" }, ...prose(described.get(operation)?.description ?? "")),
      h(
        "p",
        { class: "hint" },
        h("a", { href: address("approvals", id) }, `Asked ${time(approval.createdAt)}`),
      ),
      rule && h("p", {}, "Held by the rule ", h("code", {}, text(rule))),
      planId && h("p", {}, "Node ", h("code", {}, nodeId), " of the plan ", link("plans", planId)),
    ),
    valuePanel("Input", input),
    footer,
    fault,
  );
  return { element, follow };
}

/**
 * @param {Approval} approval
 * @param {(verdict: "approve" | "deny", reason: string) => Promise<void>} judge
 */
function choices({ expiresAt }, judge) {
  const placeholder = "A denied caller is told it";
  const reason = h("input", {
    id: newId(),
    maxlength: LONGEST_REASON,
    placeholder,
    autocomplete: "off",
  });
  /** @param {"approve" | "deny"} verdict */
  const give = (verdict) => () => busy(actions, () => judge(verdict, reason.value.trim()));
  /** @type {HTMLElement} */
  const actions = h(
    "div",
    { class: "actions" },
    button("Approve", give("approve"), { class: "primary" }),
    button("Deny", give("deny"), { class: "danger" }),
    h("small", {}, `Expires ${time(expiresAt)}`),
  );
  return [h("div", { class: "reason" }, h("label", { for: reason.id }, "Reason"), reason), actions];
}

/** @param {Approval} approval */
function outcome({ status: state, reviewer, reason, decidedAt, taskId, receiptId }) {
  const decided = `${state === "denied" ? "Denied" : "Approved"} by `;
  const sequel = {
    approved: !taskId && "It runs when the caller sends it again.",
    closed: "It has expired, or its call was cancelled. It can't be used.",
  }[state];
  return [
    h(
      "p",
      { class: "summary" },
      status(state === "closed" && !reviewer ? "no_longer_waiting" : state),
      reviewer && h("span", {}, decided, text(reviewer), decidedAt && `, ${time(decidedAt)}`),
    ),
    reason && h("blockquote", {}, text(reason)),
    sequel && h("p", { class: "hint" }, sequel),
    (taskId || receiptId) &&
      h(
        "div",
        { class: "summary" },
        taskId && taskLine(taskId),
        receiptId && h("small", {}, "Receipt ", link("receipts", receiptId)),
      ),
  ];
}

/** @param {string} id */
function taskLine(id) {
  const state = h("span");
  const element = h("p", { class: "summary" }, h("small", {}, "Task ", link("tasks", id)), state);
  /** @param {Result<Task>} result */
  const show = (result) => {
    fill(state, result.ok ? status(result.output.status) : result.problem.title);
    return result.ok && result.output.done ? "done" : undefined;
  };
  void watch(element, () => look("ops.tasks.get", { id }), show);
  return element;
}
