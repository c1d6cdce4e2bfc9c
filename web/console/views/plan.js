// A plan: its graph, the chosen node's details, and applying or cancelling it.

import { call, look } from "../calls.js";
import { confirm } from "../confirm.js";
import { described, isDestructive } from "../contract.js";
import { address, button, fill, h, link, loading, refill } from "../dom.js";
import { callerLink } from "../lists/list.js";
import { charge, status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { facts, text, valuePanel } from "../show/value.js";
import { stringifyJson } from "../sdk/json.js";
import { watch } from "../watch.js";
import { graph, isOpen, stateOf } from "./graph.js";
import { canceller, ending } from "./task.js";

/** @import { Problem, Result } from "../sdk/api.js" */
/** @import { Json, Members } from "../sdk/contract.js" */

/**
 * @typedef {object} PlanNode
 * @property {string} id
 * @property {string} operation
 * @property {string} status
 * @property {string[]} dependsOn
 * @property {Members} [input]
 * @property {{ [pointer: string]: { from: string, pointer: string } }} bind
 * @property {number | bigint} price
 * @property {number | bigint} [charged]
 * @property {boolean} needsApproval
 * @property {string} [approvalId]
 * @property {Json} [output]
 * @property {Problem} [problem]
 * @property {string} [receiptId]
 */

/**
 * @typedef {object} Plan
 * @property {string} id
 * @property {string} caller
 * @property {string} status
 * @property {number | bigint} price
 * @property {number | bigint} charged
 * @property {string} digest
 * @property {string} expiresAt
 * @property {string} [taskId]
 * @property {PlanNode[]} nodes
 */

const ENDED = ["expired", "succeeded", "failed", "cancelled"];
const WANTS_ATTENTION = ["failed", "awaiting_approval"];

/** @param {{ status: string }} plan */
export function hasEnded({ status }) {
  return ENDED.includes(status);
}

/** @param {string} id */
export function planView(id) {
  const summary = h("div", { "aria-live": "polite" }, loading());
  const [picture, details, actions] = [h("div"), h("div", { class: "stack details" }), h("div")];
  const element = h(
    "div",
    { class: "stack plan" },
    summary,
    actions,
    h("div", { class: "split" }, picture, details),
  );
  /** @type {ReturnType<typeof graph> | undefined} */
  let drawn;
  /** @type {PlanNode[]} */
  let nodes = [];
  /** @type {string | undefined} */
  let chosen;
  /** @type {string | undefined} */
  let stage;
  let detailed = "";

  function draw() {
    const node =
      nodes.find((one) => one.id === chosen) ??
      nodes.find((one) => WANTS_ATTENTION.includes(one.status)) ??
      nodes[0];
    drawn?.update(nodes, node?.id);
    const now = stringifyJson(node);
    if (node && now !== detailed) refill(details, ...nodeDetails(node));
    detailed = now;
  }

  /** @param {Result<Plan>} result */
  function show(result) {
    if (!result.ok) return fill(summary, problemView(result.problem));
    const plan = result.output;
    ({ nodes } = plan);
    const done = nodes.filter((node) => node.status === "succeeded").length;
    const progress = h("span", {}, `${done} of ${nodes.length} done`);
    const isUnknown = nodes.some((node) => stateOf(node) === "unknown");
    fill(
      summary,
      h(
        "p",
        { class: "summary" },
        status(plan.status),
        isUnknown && status("unknown"),
        progress,
        charge(plan, hasEnded(plan)),
        h("span", {}, "Prepared by ", callerLink("plans", plan.caller)),
        plan.taskId && h("a", { href: address("tasks", plan.taskId) }, "Its task"),
      ),
    );
    if (!drawn) {
      drawn = graph(nodes, picture.clientWidth, (node) => ((chosen = node), draw()));
      fill(picture, drawn.element);
    }
    draw();
    const now = hasEnded(plan) ? "ended" : plan.taskId ? "running" : "prepared";
    if (now !== stage) {
      refill(
        actions,
        now === "prepared"
          ? applier(plan)
          : now === "running" && canceller(plan.taskId ?? "", "Cancel the plan"),
      );
    }
    stage = now;
    return now === "ended" ? "done" : undefined;
  }
  void watch(element, () => look("ops.plans.get", { id }), show);
  return element;
}

/** @param {PlanNode} node */
function nodeDetails(node) {
  const bound = Object.entries(node.bind).map(([pointer, source]) =>
    h(
      "div",
      {},
      h("code", {}, text(pointer)),
      " is ",
      h("code", {}, text(source.pointer || "the output")),
      ` of ${source.from}`,
    ),
  );
  return [
    h("div", { class: "title apart" }, h("h2", { class: "id" }, node.id), status(stateOf(node))),
    facts([
      ["Operation", link("operations", node.operation)],
      ["Price", charge({ price: node.price, charged: node.charged ?? 0 }, !isOpen(node))],
      [
        "Approval",
        node.approvalId ? link("approvals", node.approvalId) : node.needsApproval && "Needed",
      ],
      ["After", node.dependsOn.join(", ")],
      ["Bound", bound.length > 0 && h("div", {}, ...bound)],
    ]),
    node.input && Object.keys(node.input).length > 0 && valuePanel("Input", node.input),
    ...ending(node),
  ];
}

/** @param {Plan} plan */
function applier({ id, digest, expiresAt, nodes }) {
  const fault = h("div");
  async function apply() {
    const risky = [...new Set(nodes.map((node) => node.operation))].filter((name) => {
      const op = described.get(name);
      return op && isDestructive(op);
    });
    const warning = h("p", {}, "These may delete or overwrite: ", h("code", {}, risky.join(", ")));
    if (risky.length > 0 && !(await confirm("Apply this plan?", [warning], "Apply it"))) return;
    const result = await call("ops.plans.apply", { id, digest });
    if (result.ok) refill(element, h("p", { class: "hint" }, "Starting…"));
    else fill(fault, problemView(result.problem));
  }
  const until = h(
    "small",
    {},
    `Whoever prepared it can apply it until ${time(expiresAt)}. Nothing is rolled back.`,
  );
  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "actions" }, button("Apply the plan", apply, { class: "primary" }), until),
    fault,
  );
  return element;
}
