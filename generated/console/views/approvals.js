// The inbox of calls that wait for a person, the list of all that were held, and one of them.

import { button, fill, h, link, loading, prose } from "../dom.js";
import { listHead, thingHead } from "../lists/frame.js";
import { listView } from "../lists/list.js";
import { whoIfKnown } from "../me.js";
import { rowOf, rowsOf } from "../rows.js";
import { credits } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text } from "../show/value.js";
import { watch } from "../watch.js";
import { approvalCard } from "./approval.js";

/** @import { Problem, Result } from "../sdk/api.js" */
/** @import { Approval } from "./approval.js" */

const PAGE = 100;
const LEAD = "An approval lets one call run once, with this input, at no more than this price.";
const STALE = "What is shown may be out of date. The console keeps trying.";

/**
 * @param {URLSearchParams} query
 * @param {string | undefined} id
 */
export function approvalsPage(query, id) {
  if (id !== undefined) return [...thingHead("Approval", id), standing(), single(id)];
  const isInbox = query.size === 0;
  /** @type {(href: string, label: string, isCurrent: boolean) => HTMLElement} */
  const tab = (href, label, isCurrent) =>
    h("a", { href, "aria-current": isCurrent && "page" }, label);
  const history = { section: "approvals", cells, cleared: { status: "any" } };
  return [
    listHead("Approval"),
    h(
      "nav",
      { class: "tabs", "aria-label": "Approvals" },
      tab("#/approvals", "Waiting", isInbox),
      tab("#/approvals?status=any", "History", !isInbox),
    ),
    standing(),
    ...(isInbox ? [h("p", { class: "lead" }, LEAD), inbox()] : listView(history, query)),
  ];
}

/** @param {Approval} row */
function cells({ createdAt, operation, price, reviewer, reason }) {
  return {
    when: createdAt,
    what: [link("operations", operation)],
    note: reviewer && h("span", {}, "by ", text(reviewer), reason && ": ", reason && text(reason)),
    price: [credits(price)],
  };
}

/** Says why the visitor is shown few calls or none. */
function standing() {
  const element = h("div", { class: "attention" });
  void whoIfKnown().then((me) => {
    if (!me || (me.kind === "human" && me.scopes.includes("ops:approve"))) return;
    const why =
      me.kind === "agent"
        ? "Your token is an agent's. Only a person can review calls."
        : me.scopes.includes("ops:approve:own")
          ? "Your token has `ops:approve:own` and lacks `ops:approve`, so you review only the calls that agents make in your name."
          : "Your token lacks the scope `ops:approve`, so you may review no calls unless the service's own policy says so. Ask whoever runs the service for that scope.";
    const who = h("a", { href: "#/me" }, "See your scopes");
    fill(element, h("div", { class: "notice warn" }, h("p", {}, ...prose(why), " ", who)));
  });
  return element;
}

/**
 * @param {Problem} problem
 * @param {boolean} hasCards
 */
function trouble(problem, hasCards) {
  return problemView(problem, hasCards && h("p", {}, STALE));
}

function inbox() {
  const message = h("div", { class: "stack" }, loading());
  const fault = h("div", { class: "floating" });
  const list = h("div", { class: "stack" });
  /** @type {Map<string, ReturnType<typeof approvalCard>>} */
  const cards = new Map();
  let wanted = PAGE;
  const more = h(
    "div",
    { class: "actions" },
    button("Show more", () => void (wanted += PAGE)),
  );

  // A card is never moved or removed, so another call's button can't slide under the pointer.
  /** @param {Result<{ rows: Approval[], next?: string | undefined }>} result */
  function show(result) {
    fill(fault);
    if (!result.ok)
      return fill(cards.size > 0 ? fault : message, trouble(result.problem, cards.size > 0));
    const listed = new Map(result.output.rows.map((approval) => [approval.id, approval]));
    for (const [id, approval] of listed) {
      if (cards.has(id)) continue;
      const added = approvalCard(approval, true);
      cards.set(id, added);
      list.append(added.element);
    }
    for (const [id, { follow }] of cards) if (!listed.has(id)) follow();
    const none = listed.size === 0 && h("p", { class: "empty" }, "Nothing is waiting for you.");
    if (result.output.next === undefined) fill(message, none);
    else if (!more.isConnected) fill(message, more);
  }
  void watch(list, () => rowsOf("ops.approvals.list", {}, wanted), show);
  return h("div", { class: "stack inbox" }, list, message, fault);
}

/** @param {string} id */
function single(id) {
  const element = h("div", { class: "stack inbox" }, loading());
  /** @param {Result<Approval | undefined>} result */
  function show(result) {
    if (!result.ok) return fill(element, trouble(result.problem, false));
    const gone = "There is no such approval for you. It may be someone else's to review.";
    if (!result.output) return fill(element, h("p", { class: "empty" }, gone));
    const card = approvalCard(result.output, false);
    fill(element, card.element);
    card.follow();
    return "done";
  }
  void watch(element, () => rowOf("approvals", id), show);
  return element;
}
