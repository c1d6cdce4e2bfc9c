// The list of plans, and one plan's page.

import { h, link } from "../dom.js";
import { listHead, thingHead } from "../lists/frame.js";
import { listView, unknownNotice } from "../lists/list.js";
import { charge } from "../show/labels.js";
import { hasEnded, planView } from "./plan.js";

/** @import { Row } from "../lists/list.js" */
/** @typedef {Row & { operations: string[], nodes: number, charged: number | bigint, createdAt: string }} PlanRow */

const MOST_NAMED = 3;

/**
 * @param {URLSearchParams} query
 * @param {string | undefined} id
 */
export function plansPage(query, id) {
  if (id !== undefined)
    return [...thingHead("Plan", id), h("div", { class: "card" }, planView(id))];
  return [
    listHead("Plan", { id: "ops.plans.prepare", label: "Prepare a plan" }),
    unknownNotice("plans"),
    ...listView({ section: "plans", cells }, query),
  ];
}

/** @param {PlanRow} row */
function cells(row) {
  const others = row.operations.length - MOST_NAMED;
  const size = `${row.nodes} ${row.nodes === 1 ? "node" : "nodes"}`;
  return {
    when: row.createdAt,
    what: [
      ...row.operations.slice(0, MOST_NAMED).map((id) => link("operations", id)),
      h("small", {}, others > 0 ? `and ${others} more, in ${size}` : size),
    ],
    price: [charge(row, hasEnded(row))],
  };
}
