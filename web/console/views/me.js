// Who the visitor is to the service.

import { operations } from "../contract.js";
import { fill, h, listAddress, loading } from "../dom.js";
import { askWho } from "../me.js";
import { credits } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { facts, text } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Me } from "../me.js" */
/** @import { Result } from "../sdk/api.js" */

const PAUSE_MS = 3000;
/** The sections that can be narrowed to one caller, with their operations. */
const OWN = new Map([
  ["tasks", "ops.tasks.list"],
  ["plans", "ops.plans.list"],
  ["receipts", "ops.receipts.list"],
  ["spending", "ops.spending"],
]);

export function mePage() {
  const element = h("div", { class: "card stack inbox" }, loading());
  /** @param {Result<Me>} result */
  function show(result) {
    if (!result.ok) return fill(element, problemView(result.problem));
    const { name, kind, tenant, scopes, budget } = result.output;
    const held = scopes.map((scope) => h("code", { class: "badge plain" }, text(scope)));
    const own = [...OWN].flatMap(([section, id]) =>
      operations.has(id)
        ? [h("a", { href: listAddress(section, { caller: name }) }, `Your ${section}`)]
        : [],
    );
    fill(
      element,
      facts([
        ["Name", text(name)],
        ["Kind", kind === "human" ? "person" : "agent"],
        ["Tenant", tenant === null ? "None" : text(tenant)],
        ["Scopes", held.length > 0 ? h("span", { class: "badges" }, ...held) : "None"],
        ["Budget", budget === null ? "No limit" : `${credits(budget)} left`],
      ]),
      own.length > 0 && h("div", { class: "summary" }, ...own),
    );
  }
  void watch(element, askWho, show, PAUSE_MS);
  return [h("h1", {}, "Who am I"), element];
}
