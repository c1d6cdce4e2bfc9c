// A receipt, and the service's check of its signature.

import { call } from "../calls.js";
import { button, fill, h, link } from "../dom.js";
import { note } from "../session.js";
import { credits, status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { facts, text, valuePanel, valueView } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Child } from "../dom.js" */
/** @import { Result } from "../sdk/api.js" */
/** @import { Json, Members } from "../sdk/contract.js" */

/** @param {string} id */
export function receiptView(id) {
  const element = h("div", { class: "stack" }, h("p", { class: "hint" }, "Loading…"));
  /** @param {Result<Members>} result */
  function show(result) {
    if (!result.ok) return fill(element, problemView(result.problem));
    const receipt = result.output;
    note("receipts", id, String(receipt.operation));
    const readable = () =>
      facts(Object.entries(receipt).map(([name, value]) => [name, part(name, value)]));
    fill(element, valuePanel("What was signed", receipt, readable), verifier(receipt));
    return "done";
  }
  void watch(element, { id: "ops.receipts.get", input: { id } }, show);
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
