// What was charged: by day in a chart, and by caller and operation in tables.

import { fill, h, listAddress, loading, tableOf } from "../dom.js";
import { filterForm, filtersIn } from "../lists/filters.js";
import { rowsOf } from "../rows.js";
import { credits } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text } from "../show/value.js";
import { DAY_MS, chart, share } from "./chart.js";

/** @import { Result } from "../sdk/api.js" */
/** @typedef {{ day: string, caller: string, operation: string, calls: number | bigint, credits: number | bigint }} Spent */
/** @typedef {"caller" | "operation"} Key */

const ID = "ops.spending";
const DAYS = 30;
const MOST_ROWS = 50_000;
const MOST_LINES = 50;

/** @param {URLSearchParams} query */
export function spendingPage(query) {
  const given = filtersIn(ID, query);
  const end = Date.parse(given.until ?? "") || Date.now();
  const since = new Date(end - (end % DAY_MS) - (DAYS - 1) * DAY_MS).toISOString();
  const filters = { since, ...given };
  const element = h("div", { class: "stack" }, loading());

  /** @param {Result<{ rows: Spent[], next?: string | undefined }>} result */
  function show(result) {
    if (!result.ok) return fill(element, problemView(result.problem));
    const { rows, next } = result.output;
    const partial =
      next &&
      h(
        "p",
        { class: "notice warn" },
        "These are not all the charges of this time. Choose a shorter time, a caller or an operation.",
      );
    const [all] = totals(rows, []);
    if (!all)
      return fill(
        element,
        partial || h("p", { class: "empty" }, "Nothing was charged in this time."),
      );
    const callers = totals(rows, ["caller"]).map(({ first }) => first.caller);
    const calls = `for ${all.calls.toLocaleString()} ${all.calls === 1n ? "call" : "calls"}`;
    fill(
      element,
      partial,
      h(
        "section",
        { class: "card stack", "aria-label": "By day" },
        h(
          "div",
          { class: "title" },
          h("h2", { class: "price" }, credits(all.credits)),
          h("small", {}, calls),
        ),
        chart(rows, callers, Date.parse(filters.since), end),
      ),
      h(
        "div",
        { class: "columns" },
        breakdown("By caller", rows, ["caller"], filters),
        breakdown("By operation", rows, ["operation"], filters),
      ),
      breakdown("By caller and operation", rows, ["caller", "operation"], filters),
    );
  }
  void rowsOf(ID, filters, MOST_ROWS).then(show);
  return [
    h("h1", {}, "Spending"),
    h(
      "p",
      { class: "lead" },
      "What you and those whom you may review were charged, in whole days of UTC.",
    ),
    filterForm("spending", ID, given),
    h(
      "p",
      { class: "hint span" },
      given.since
        ? ""
        : `${given.until ? "The" : "The last"} ${DAYS} days${given.until ? " up to that time" : ""}.`,
    ),
    element,
  ];
}

/**
 * The sums of the rows that agree in these members, the largest first.
 * @param {Spent[]} rows
 * @param {Key[]} keys
 */
function totals(rows, keys) {
  /** @type {Map<string, { first: Spent, calls: bigint, credits: bigint }>} */
  const sums = new Map();
  for (const row of rows) {
    const key = JSON.stringify(keys.map((name) => row[name]));
    const sum = sums.get(key) ?? { first: row, calls: 0n, credits: 0n };
    sum.calls += BigInt(row.calls);
    sum.credits += BigInt(row.credits);
    sums.set(key, sum);
  }
  return [...sums.values()].sort((a, b) => Number(b.credits - a.credits));
}

/**
 * @param {string} title
 * @param {Spent[]} rows
 * @param {Key[]} keys
 * @param {{ [name: string]: string }} filters
 */
function breakdown(title, rows, keys, filters) {
  const sums = totals(rows, keys);
  const lines = sums.slice(0, MOST_LINES).map(({ first, calls, credits }) => {
    const own = Object.fromEntries(keys.map((name) => [name, first[name]]));
    const names = keys.map((name) => {
      const href = listAddress("spending", { ...filters, [name]: first[name] });
      return h("td", {}, h("a", { href, class: name === "operation" && "id" }, text(first[name])));
    });
    const bar = h("span", { class: "meter" });
    bar.style.width = share(credits, sums[0]?.credits ?? credits);
    const receipts = {
      href: listAddress("receipts", { ...filters, ...own }),
      title: "Their receipts",
    };
    return h(
      "tr",
      {},
      ...names,
      h("td", {}, h("a", receipts, calls.toLocaleString())),
      h("td", {}, credits.toLocaleString(), bar),
    );
  });
  const columns = [
    ...keys.map((name) => (name === "caller" ? "Caller" : "Operation")),
    "Calls",
    "Credits",
  ];
  const others = sums.length - lines.length;
  return h(
    "section",
    { class: "card stack sums", "aria-label": title },
    h("h2", {}, title),
    tableOf(columns, h("tbody", {}, ...lines)),
    others > 0 && h("p", { class: "hint" }, `And ${others} smaller ones.`),
  );
}
