// The list of receipts, and one receipt with the service's check of its signature.

import { call, look } from "../calls.js";
import { address, button, fill, h, link, loading } from "../dom.js";
import { listHead, rowFacts, thingHead } from "../lists/frame.js";
import { callerLink, listView, relatedFacts, unknownNotice } from "../lists/list.js";
import { credits, status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { facts, text, valuePanel, valueView } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Child } from "../dom.js" */
/** @import { Row } from "../lists/list.js" */
/** @import { Result } from "../sdk/api.js" */
/** @import { Json, Members } from "../sdk/contract.js" */
/** @typedef {Row & { operation: string, time: string, approver?: string, correctedBy?: string }} ReceiptRow */

const UNKNOWN =
  "Nobody can say yet whether this call took effect. It is charged until that is settled.";

/**
 * @param {URLSearchParams} query
 * @param {string | undefined} id
 */
export function receiptsPage(query, id) {
  if (id === undefined) {
    return [
      listHead("Receipt", { id: "ops.receipts.verify", label: "Verify a receipt's JSON" }),
      unknownNotice("receipts"),
      ...listView({ section: "receipts", cells }, query),
    ];
  }
  const known = rowFacts("receipts", id, describe, (row) => row.status !== "unknown");
  return [...thingHead("Receipt", id), h("div", { class: "card stack" }, known, receiptView(id))];
}

/** @param {ReceiptRow} row */
function cells({ time: when, operation, price, approver, correctedBy }) {
  const correction =
    correctedBy && h("a", { href: address("receipts", correctedBy) }, "by this receipt");
  return {
    when,
    what: [
      link("operations", operation),
      approver && h("small", {}, "approved by ", text(approver)),
    ],
    note: correction,
    // The correction says what the call has cost.
    price: [correctedBy ? h("s", {}, credits(price)) : credits(price)],
  };
}

/**
 * What is kept beside the signed contents.
 * @param {ReceiptRow} row
 * @returns {[string, Child][]}
 */
function describe(row) {
  return [
    ["Status", h("span", {}, status(row.status), row.status === "unknown" && ` ${UNKNOWN}`)],
    ["Corrected by", row.correctedBy && link("receipts", row.correctedBy)],
    ...relatedFacts(row).filter(([noun]) => noun === "Approval"),
  ];
}

/** @param {string} id */
function receiptView(id) {
  const element = h("div", { class: "stack" }, loading());
  /** @param {Result<Members>} result */
  function show(result) {
    if (!result.ok) return fill(element, problemView(result.problem));
    const receipt = result.output;
    const readable = () =>
      facts(Object.entries(receipt).map(([name, value]) => [name, part(name, value)]));
    fill(element, valuePanel("What was signed", receipt, readable), verifier(receipt));
    return "done";
  }
  void watch(element, () => look("ops.receipts.get", { id }), show);
  return element;
}

/**
 * @param {string} name
 * @param {Json} value
 * @returns {Child}
 */
function part(name, value) {
  if (name === "price" && typeof value === "number") return credits(value);
  if (typeof value !== "string") return valueView(value);
  if (name === "operation") return link("operations", value);
  if (name === "caller") return callerLink("receipts", value);
  if (name === "taskId") return link("tasks", value);
  if (name === "corrects") return link("receipts", value);
  if (name === "planId") return link("plans", value);
  if (name === "outcome") return status(value);
  if (name === "time") return time(value);
  return /^(id|keyId|signature|.*Hash)$/.test(name) ? h("code", {}, value) : text(value);
}

/** @param {Members} receipt */
function verifier(receipt) {
  const verdict = h("div", { role: "status" });
  async function verify() {
    /** @type {Result<{ valid: boolean }>} */
    const result = await call("ops.receipts.verify", { receipt });
    if (!result.ok) return fill(verdict, problemView(result.problem));
    const { valid } = result.output;
    const meaning = valid
      ? "This service signed it, and it is unchanged."
      : "This service did not sign these contents.";
    fill(verdict, status(valid ? "verified" : "not_verified"), " ", meaning);
  }
  return h("div", { class: "actions" }, button("Verify", verify, { class: "primary" }), verdict);
}
