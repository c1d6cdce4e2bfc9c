// The list of tasks, and one task's page.

import { h, link } from "../dom.js";
import { listHead, rowFacts, thingHead } from "../lists/frame.js";
import { callerLink, listView, relatedFacts, unknownNotice } from "../lists/list.js";
import { charge, time } from "../show/labels.js";
import { taskView } from "./task.js";

/** @import { Row } from "../lists/list.js" */
/**
 * @typedef {Row & { operation: string, charged: number | bigint, createdAt: string, endedAt?: string,
 *   code?: string, nodeId?: string }} TaskRow
 */

/**
 * @param {URLSearchParams} query
 * @param {string | undefined} id
 */
export function tasksPage(query, id) {
  if (id === undefined)
    return [
      listHead("Task"),
      unknownNotice("tasks"),
      ...listView({ section: "tasks", cells }, query),
    ];
  const known = rowFacts("tasks", id, describe, (row) => row.endedAt !== undefined && !row.unknown);
  return [...thingHead("Task", id), h("div", { class: "card stack" }, known, taskView(id))];
}

/** @param {TaskRow} row */
function priceOf(row) {
  if (row.planId && !row.nodeId) return "Each node has its own";
  return charge(row, row.endedAt !== undefined);
}

/** @param {TaskRow} row */
function cells(row) {
  return {
    when: row.createdAt,
    what: [link("operations", row.operation)],
    note: row.status === "failed" && !row.unknown && row.code,
    price: [priceOf(row)],
  };
}

/**
 * @param {TaskRow} row
 * @returns {[string, import("../dom.js").Child][]}
 */
function describe(row) {
  return [
    ["Operation", link("operations", row.operation)],
    ["Caller", callerLink("tasks", row.caller)],
    ["Started", time(row.createdAt)],
    ["Ended", row.endedAt && time(row.endedAt)],
    ["Price", priceOf(row)],
    // The result below has the receipt.
    ...relatedFacts(row).filter(([noun]) => noun !== "Receipt"),
    ["Node", row.nodeId],
  ];
}
