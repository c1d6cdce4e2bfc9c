// Credits over time, as a bar for each day or month, divided by caller.

import { h } from "../dom.js";
import { credits } from "../show/labels.js";
import { text } from "../show/value.js";

/** @import { Spent } from "./spending.js" */

export const DAY_MS = 86_400_000;
/** A longer time is shown by month, from its first charge on. */
const MOST_DAYS = 93;
/** Those that have a colour of their own. */
const MOST_CALLERS = 5;

/**
 * @param {bigint} part
 * @param {bigint} whole
 */
export function share(part, whole) {
  return `${Number((part * 1000n) / (whole || 1n)) / 10}%`;
}

/**
 * The days or months from the first to the last, as the start of a date.
 * @param {number} since
 * @param {number} until
 * @param {boolean} byMonth
 */
function periods(since, until, byMonth) {
  const days = Math.floor(until / DAY_MS) - Math.floor(since / DAY_MS) + 1;
  const each = (/** @type {number} */ at) =>
    new Date(since + at * DAY_MS).toISOString().slice(0, byMonth ? 7 : 10);
  return new Set(Array.from({ length: days }, (_, at) => each(at)));
}

/**
 * @param {Spent[]} rows The latest first.
 * @param {string[]} callers The largest first.
 * @param {number} since
 * @param {number} until
 */
export function chart(rows, callers, since, until) {
  const [latest = NaN, earliest = NaN] = [rows[0], rows.at(-1)].map((row) =>
    Date.parse(row?.day ?? ""),
  );
  // The visitor's clock may be behind the service's.
  const end = Math.max(Math.min(until - 1, Date.now()), latest);
  const start = end - since < MOST_DAYS * DAY_MS ? since : earliest;
  const byMonth = end - start >= MOST_DAYS * DAY_MS;
  const named = callers.slice(0, MOST_CALLERS);
  const series = callers.length > named.length ? [...named, "Others"] : named;
  const bars = new Map(
    [...periods(start, end, byMonth)].map((name) => [name, series.map(() => 0n)]),
  );
  for (const row of rows) {
    const parts = bars.get(row.day.slice(0, byMonth ? 7 : 10));
    const at = named.includes(row.caller) ? named.indexOf(row.caller) : named.length;
    if (parts) parts[at] = (parts[at] ?? 0n) + BigInt(row.credits);
  }
  /** @param {bigint[]} parts */
  const sum = (parts) => parts.reduce((all, one) => all + one, 0n);
  const most = [...bars.values()].map(sum).reduce((a, b) => (a > b ? a : b), 0n);
  const columns = [...bars].map(([name, parts]) => {
    const label = `${name}: ${credits(sum(parts))}`;
    const pieces = parts.flatMap((amount, at) => {
      const piece = h("span", { class: `series-${at}` });
      piece.style.height = share(amount, most);
      return amount > 0n ? [piece] : [];
    });
    return h(
      "div",
      { title: label, ...(pieces.length > 0 && { role: "img", "aria-label": label }) },
      ...pieces,
    );
  });
  const names = [...bars.keys()];
  const legend = series.map((name, at) =>
    h("li", {}, h("span", { class: `series-${at}` }), text(name)),
  );
  return h(
    "figure",
    { class: "chart", "aria-label": `Credits by ${byMonth ? "month" : "day"}` },
    h("small", {}, credits(most)),
    h("div", { class: "bars" }, ...columns),
    h(
      "div",
      { class: "axis" },
      h("small", {}, names[0]),
      h("small", {}, names.length > 1 && names.at(-1)),
    ),
    h("ul", { class: "legend" }, ...legend),
  );
}
