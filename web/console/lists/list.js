// A list of tasks, plans, approvals or receipts: a table that grows by a page at a time.

import { operations } from "../contract.js";
import { address, button, fill, h, link, listAddress, loading, refill, tableOf } from "../dom.js";
import { rowsOf } from "../rows.js";
import { status, time } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text } from "../show/value.js";
import { filterForm, filtersIn } from "./filters.js";

/** @import { Child } from "../dom.js" */
/** @import { Result } from "../sdk/api.js" */

/**
 * @typedef {object} Row
 * @property {string} id
 * @property {string} caller
 * @property {string} status
 * @property {number | bigint} price
 * @property {boolean} [unknown]
 * @property {string} [approvalId]
 * @property {string} [taskId]
 * @property {string} [planId]
 * @property {string} [receiptId]
 */

/**
 * @template {Row} Own
 * @typedef {object} List
 * @property {string} section
 * @property {(row: Own) => { when: string, what: Child[], note?: Child, price: Child[] }} cells
 * @property {{ [name: string]: string }} [cleared] Its filters where none is set.
 */

const PAGE = 50;
const COLUMNS = ["When", "Who", "What", "Outcome", "Price", "Related"];
/** What a row may lead to. */
const RELATED = /** @type {const} */ ([
  ["approvalId", "approvals", "Approval"],
  ["taskId", "tasks", "Task"],
  ["planId", "plans", "Plan"],
  ["receiptId", "receipts", "Receipt"],
]);

/** @param {Row} row */
export function related(row) {
  return RELATED.flatMap(([member, section, noun]) => {
    const id = row[member];
    return id && operations.has(`ops.${section}.list`) ? [{ section, noun, id }] : [];
  });
}

/**
 * Those links, as facts.
 * @param {Row} row
 * @returns {[string, Child][]}
 */
export function relatedFacts(row) {
  return related(row).map(({ section, noun, id }) => [noun, link(section, id)]);
}

/**
 * The caller's name, which leads to its other rows.
 * @param {string} section
 * @param {string} caller
 */
export function callerLink(section, caller, filters = {}) {
  return h("a", { href: listAddress(section, { ...filters, caller }) }, text(caller));
}

/**
 * @template {Row} Own
 * @param {List<Own>} list
 * @param {URLSearchParams} query
 */
export function listView({ section, cells, cleared }, query) {
  const id = `ops.${section}.list`;
  const filters = { ...cleared, ...filtersIn(id, query) };
  const body = h("tbody");
  const table = tableOf(COLUMNS, body, { class: "rowed", hidden: true });
  const footer = h("div", { class: "stack", "aria-live": "polite" }, loading());

  /** @param {Own} row */
  function rowView(row) {
    const { when, what, note, price } = cells(row);
    const state = row.unknown ? "unknown" : row.status;
    const contents = [
      [
        h(
          "a",
          { href: address(section, row.id) },
          h("time", { datetime: when }, time(when)),
          h("small", { class: "id" }, row.id),
        ),
      ],
      [callerLink(section, row.caller, filters)],
      what,
      [status(state), note && h("small", {}, note)],
      price,
      related(row).map((one) => h("a", { href: address(one.section, one.id) }, one.noun)),
    ];
    const all = contents.map((parts, at) =>
      h("td", { class: COLUMNS[at]?.toLowerCase() }, ...parts),
    );
    return h("tr", { class: state === "unknown" && "unknown" }, ...all);
  }

  /** @param {string} [cursor] */
  async function load(cursor) {
    /** @type {Result<{ rows: Own[], next?: string | undefined }>} */
    const result = await rowsOf(id, { ...filters, ...(cursor && { cursor }) }, PAGE);
    /** @type {(label: string, from: string | undefined) => HTMLElement} */
    const offer = (label, from) =>
      h(
        "div",
        { class: "actions" },
        button(label, () => load(from)),
      );
    if (!result.ok) return refill(footer, problemView(result.problem), offer("Try again", cursor));
    const { rows, next } = result.output;
    const added = rows.map(rowView);
    body.append(...added);
    table.hidden = body.childElementCount === 0;
    const none = next ? "None so far. Older ones may follow." : `There are no ${section} to show.`;
    refill(
      footer,
      table.hidden && h("p", { class: "empty" }, none),
      next && offer("Show more", next),
    );
    if (cursor) added[0]?.querySelector("a")?.focus();
  }
  void load();
  return [filterForm(section, id, filters, cleared), h("div", { class: "stack" }, table, footer)];
}

/**
 * Leads to the rows whose outcome is unknown, if there are any.
 * @param {string} section
 */
export function unknownNotice(section) {
  const element = h("div", { class: "attention" });
  void rowsOf(`ops.${section}.list`, { status: "unknown" }, PAGE).then((result) => {
    const count = result.ok ? result.output.rows.length : 0;
    if (!result.ok || count === 0) return;
    const amount = `${count}${result.output.next ? " or more" : ""} with an unknown outcome`;
    const href = listAddress(section, { status: "unknown" });
    const meaning =
      ". Nobody can say yet whether such a call took effect. Check before you repeat one.";
    fill(element, h("div", { class: "notice bad" }, h("p", {}, h("a", { href }, amount), meaning)));
  });
  return element;
}
