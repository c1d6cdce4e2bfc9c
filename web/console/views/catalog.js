// Every operation with its policy, by group, or those that a search finds.

import { contract, described } from "../contract.js";
import { address, fill, h, listAddress, prose } from "../dom.js";
import { indexed, search } from "../search.js";
import { badges } from "../show/labels.js";

/** @import { Operation } from "../contract.js" */

const BUILT_IN = "Built in";

/** @param {URLSearchParams} query */
export function catalog(query) {
  const builtInLast = [...described.values()].sort(
    (a, b) => +(group(a) === BUILT_IN) - +(group(b) === BUILT_IN),
  );
  const rows = builtInLast.map((op) => ({ op, element: row(op), index: indexed(op) }));
  /** @type {Map<string, HTMLElement[]>} */
  const groups = new Map(rows.map(({ op }) => [group(op), []]));
  for (const { op, element } of rows) groups.get(group(op))?.push(element);
  const [count, listed] = [h("small", { role: "status" }), h("div")];
  /** @type {(name: string, elements: HTMLElement[]) => HTMLElement} */
  const section = (name, elements) =>
    h("section", { class: "group" }, h("h2", {}, name), h("ul", { class: "list" }, ...elements));

  function narrow() {
    if (input.value.trim() === "") {
      fill(count, `${rows.length} operations`);
      return fill(listed, ...[...groups].map(([name, elements]) => section(name, elements)));
    }
    const found = search(rows, input.value).map(({ element }) => element);
    fill(count, `${found.length} of ${rows.length}`);
    fill(listed, found.length > 0 && section("The best first", found));
  }
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    listed.querySelector("a")?.click();
  }
  const input = h("input", {
    type: "search",
    "aria-label": "Search the operations",
    placeholder: "Name, path, field or policy",
    value: query.get("q") ?? "",
    input: () => {
      narrow();
      history.replaceState(null, "", listAddress("operations", { q: input.value }));
    },
  });
  narrow();
  return [
    h("h1", {}, "Operations"),
    h(
      "p",
      { class: "lead brief", tabindex: (contract.service.description?.length ?? 0) > 100 && 0 },
      ...prose(contract.service.description ?? ""),
    ),
    h("form", { class: "search", role: "search", submit }, input, count),
    listed,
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
    ...prose(op.title ?? op.description ?? (path ? `${method} ${path}` : "A job")),
  );
  const name = h("span", { class: "what" }, h("strong", { class: "id" }, op.id), about);
  return h("li", {}, h("a", { href: address("operations", op.id) }, name, badges(op)));
}
