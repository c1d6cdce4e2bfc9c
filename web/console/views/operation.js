// One operation: what it declares, a form that calls it, and its reference.

import { contract, described, operations } from "../contract.js";
import { button, fill, h, prose } from "../dom.js";
import { held } from "../files.js";
import { whoIfKnown } from "../me.js";
import { obstacle } from "../reference/access.js";
import { reference } from "../reference/reference.js";
import { secrets } from "../session.js";
import { badges } from "../show/labels.js";
import { bench } from "./bench.js";

/** @import { Operation } from "../contract.js" */

/**
 * The forms that were opened, with their answers, the latest last.
 * @type {Map<string, ReturnType<typeof bench>>}
 */
const benches = new Map();
const MOST_KEPT = 50;

// What one caller has typed and seen is not the next one's. Signing in keeps the form that is open.
addEventListener("tokenchange", () => {
  for (const [id, one] of benches) {
    const stays = secrets() !== undefined && one.element.isConnected;
    one.forget();
    if (!stays) benches.delete(id);
  }
  if (benches.size === 0) held.clear();
});

/** @param {Operation} op */
function benchOf(op) {
  const found = benches.get(op.id) ?? bench(op);
  benches.delete(op.id);
  benches.set(op.id, found);
  for (const [id, one] of benches) {
    if (benches.size > MOST_KEPT && id !== op.id && !one.hasSent()) benches.delete(id);
  }
  found.resume();
  return found;
}

/** @param {string} id */
export function operationPage(id) {
  const back = h("a", { class: "back", href: "#/operations" }, "Operations");
  const op = described.get(id);
  if (!op) return [back, h("h1", {}, "There is no such operation")];
  const own = operations.has(id) ? benchOf(op) : undefined;
  const notice = h("div", { class: "attention" });
  void whoIfKnown().then((me) => {
    const why = obstacle(op, me);
    fill(notice, why && h("div", { class: "notice warn" }, h("p", {}, ...prose(why))));
  });
  const about = [...new Set([op.title, op.description])].filter(Boolean).join("\n");
  const documented = reference(op, own?.form);
  const jump = () => (documented.scrollIntoView(), documented.focus());
  return [
    back,
    h("div", { class: "title" }, h("h1", { class: "id" }, id), badges(op)),
    h("p", { class: "lead" }, ...prose(about)),
    own && ways(op, button("Reference ↓", jump, { class: "quiet" })),
    notice,
    own?.element,
    documented,
  ];
}

/**
 * Its name on each interface.
 * @param {Operation} op
 * @param {HTMLElement} last
 */
function ways({ bindings: { rest, mcp, cli }, stage }, last) {
  /** @type {(kind: string, name: string) => HTMLElement} */
  const way = (kind, name) => h("span", {}, h("b", {}, kind), " ", h("code", {}, name));
  return h(
    "p",
    { class: "ways" },
    way(rest.method, rest.path),
    stage === "mcp" && mcp?.tool && way("MCP", mcp.tool),
    cli?.path && way("CLI", [contract.service.name, ...cli.path].join(" ")),
    last,
  );
}
