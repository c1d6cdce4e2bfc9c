// Every operation with its policy, by group, narrowed by the words that are typed.

import { contract, operations } from "../contract.js";
import { address, fill, h, prose } from "../dom.js";
import { badges, policy } from "../show/labels.js";

/** @import { Operation } from "../contract.js" */

const BUILT_IN = "Built in";
/** Kept for the way back from an operation. */
let query = "";

export function catalog() {
  /** @type {Map<string, ReturnType<typeof row>[]>} */
  const grouped = new Map();
  const builtInLast = [...operations.values()].sort(
    (a, b) => +(group(a) === BUILT_IN) - +(group(b) === BUILT_IN),
  );
  for (const op of builtInLast) {
    if (!grouped.has(group(op))) grouped.set(group(op), []);
    grouped.get(group(op))?.push(row(op));
  }
  const groups = [...grouped].map(([name, rows]) => {
    const listed = h("ul", { class: "list" }, ...rows.map((one) => one.element));
    return { rows, element: h("section", { class: "group" }, h("h2", {}, name), listed) };
  });
  const count = h("small", { role: "status" });

  function narrow() {
    query = search.value;
    const words = query.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { rows, element } of groups) {
      for (const one of rows) one.element.hidden = !words.every((word) => one.words.includes(word));
      const left = rows.filter((one) => !one.element.hidden).length;
      element.hidden = left === 0;
      shown += left;
    }
    const all = operations.size;
    fill(count, shown === all ? `${all} operations` : `${shown} of ${all}`);
  }
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    groups
      .flatMap(({ rows }) => rows)
      .find((one) => !one.element.hidden)
      ?.element.querySelector("a")
      ?.click();
  }
  const placeholder = "Name, path or policy";
  const search = h("input", {
    type: "search",
    "aria-label": "Search the operations",
    placeholder,
    value: query,
    input: narrow,
  });
  narrow();
  return [
    h("h1", {}, "Operations"),
    h("p", { class: "lead brief" }, ...prose(contract.service.description ?? "")),
    h("form", { class: "search", role: "search", submit }, search, count),
    ...groups.map((one) => one.element),
  ];
}

/** @param {Operation} op */
function group({ id }) {
  if (id.startsWith("ops.")) return BUILT_IN;
  return id.includes(".") ? id.slice(0, id.indexOf(".")) : "General";
}

/** @param {Operation} op */
function row(op) {
  const { method, path } = op.bindings.rest;
  const about = h(
    "span",
    { class: "about" },
    ...prose(op.title ?? op.description ?? `${method} ${path}`),
  );
  const name = h("span", { class: "what" }, h("strong", { class: "id" }, op.id), about);
  const words = [
    op.id,
    op.title,
    op.description,
    method,
    path,
    ...policy(op).map((one) => one.text),
  ];
  return {
    element: h("li", {}, h("a", { href: address("operations", op.id) }, name, badges(op))),
    words: words.join(" ").toLowerCase(),
  };
}
