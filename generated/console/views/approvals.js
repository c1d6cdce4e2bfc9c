// The inbox: calls that wait for a person.

import { call } from "../calls.js";
import { operations } from "../contract.js";
import { busy, button, fill, h, link, prose, refill } from "../dom.js";
import { note } from "../session.js";
import { credits, status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text, valuePanel } from "../show/value.js";
import { PAGE, waiting } from "../waiting.js";
import { watch } from "../watch.js";

/** @import { Result, Task } from "../sdk/api.js" */
/** @import { Members } from "../sdk/contract.js" */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} operation
 * @property {string} caller
 * @property {Members} input
 * @property {number | bigint} price
 * @property {string} status
 * @property {string} expiresAt
 * @property {string} [rule]
 * @property {string} [taskId]
 * @property {string} [planId]
 * @property {string} [nodeId]
 */

const GONE =
  "This call is not waiting for you. It has been decided, it has expired, or it is someone else's to review.";

/** @param {string | undefined} only The id that a held call's link names. */
export function inbox(only) {
  const message = h("div", {}, h("p", { class: "hint" }, "Loading…"));
  const list = h("div", { class: "stack" });
  /** @type {Map<string, ReturnType<typeof card>>} */
  const cards = new Map();
  let wanted = only ? 1 : PAGE;
  const more = button("Show more", () => void (wanted += PAGE));

  // A card is never moved or removed, so another call's button can't slide under the pointer.
  /** @param {Result<{ approvals: Approval[], next?: string }>} result */
  function show(result) {
    if (!result.ok) return fill(message, problemView(result.problem));
    const listed = new Map(result.output.approvals.map((approval) => [approval.id, approval]));
    for (const [id, approval] of listed) {
      if (cards.has(id)) continue;
      const added = card(approval);
      cards.set(id, added);
      list.append(added.element);
    }
    for (const [id, { close }] of cards) if (!listed.has(id)) close();
    const none =
      cards.size === 0 && h("p", { class: "empty" }, only ? GONE : "Nothing is waiting for you.");
    const all = h("a", { href: "#/approvals" }, "All approvals");
    fill(message, none, only ? all : result.output.next !== undefined && more);
  }
  void watch(list, { id: "ops.approvals.list", ask: () => waiting(wanted, only) }, show);
  const lead = h(
    "p",
    { class: "lead" },
    "An approval lets one call run once, with this input, at no more than this price.",
  );
  return [h("h1", {}, "Approvals"), lead, h("div", { class: "stack inbox" }, list, message)];
}

/** @param {Approval} approval */
function card(approval) {
  const { id, operation, caller, input, price, expiresAt, rule, planId, nodeId } = approval;
  const fault = h("div");
  let judged = false;

  /** @param {"approve" | "deny"} verdict */
  async function judge(verdict) {
    judged = true;
    /** @type {Result<Approval>} */
    const result = await call(`ops.approvals.${verdict}`, { id });
    judged = result.ok;
    fill(fault, !result.ok && problemView(result.problem));
    if (!result.ok) return;
    refill(
      footer,
      status(verdict === "approve" ? "approved" : "denied"),
      verdict === "approve" && sequel(approval),
    );
  }
  /** @type {HTMLElement} */
  const footer = h(
    "div",
    { class: "actions", "aria-live": "polite" },
    button("Approve", () => busy(footer, () => judge("approve")), { class: "primary" }),
    button("Deny", () => busy(footer, () => judge("deny")), { class: "danger" }),
    h("small", {}, `Expires ${time(expiresAt)}`),
  );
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
      h("p", { class: "hint" }, ...prose(operations.get(operation)?.description ?? "")),
      rule && h("p", {}, "Held by the rule ", h("code", {}, text(rule))),
      planId && h("p", {}, "Node ", h("code", {}, nodeId), " of the plan ", link("plans", planId)),
    ),
    valuePanel("Input", input),
    footer,
    fault,
  );
  const close = () => judged || refill(footer, status("no_longer_waiting"));
  return { element, close };
}

/**
 * What becomes of a call that was approved.
 * @param {Approval} approval
 */
function sequel({ taskId, operation }) {
  if (!taskId) return h("small", {}, "It runs when the caller sends it again.");
  note("tasks", taskId, operation);
  const element = h("span", { class: "sequel" });
  const state = h("span");
  fill(element, h("small", {}, "Task ", link("tasks", taskId)), state);
  /** @param {Result<Task>} result */
  const show = (result) => {
    fill(state, result.ok ? status(result.output.status) : result.problem.title);
    return result.ok && result.output.done ? "done" : undefined;
  };
  void watch(element, { id: "ops.tasks.get", input: { id: taskId } }, show);
  return element;
}
