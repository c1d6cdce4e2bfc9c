// One operation: what it declares, a form for its input, and the answer.

import { ask } from "../calls.js";
import { contract, operations } from "../contract.js";
import { busy, button, fill, h, link, prose, refill } from "../dom.js";
import { inputForm } from "../form/form.js";
import { dropKey } from "../keys.js";
import { note } from "../session.js";
import { badges, status } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { valuePanel } from "../show/value.js";
import { member } from "../sdk/contract.js";
import { refused } from "../sdk/problem.js";
import { planView } from "./plan.js";
import { streamView } from "./stream.js";
import { taskView } from "./task.js";

/** @import { Operation } from "../contract.js" */
/** @import { Child } from "../dom.js" */
/** @import { Answer } from "../sdk/answer.js" */
/** @import { Items, Problem } from "../sdk/api.js" */
/** @import { Json, Members } from "../sdk/contract.js" */
/** @typedef {(input: Members, page?: string) => Promise<void>} Send */

/** @param {string} id */
export function operationPage(id) {
  const back = h("a", { class: "back", href: "#/operations" }, "Operations");
  const op = operations.get(id);
  if (!op) return [back, h("h1", {}, "There is no such operation")];

  const form = inputForm(op);
  const run = h("button", { class: "primary" }, "Run");
  const answer = h(
    "div",
    { class: "stack", "aria-live": "polite" },
    h("p", { class: "hint" }, "Nothing has been sent yet."),
  );

  /** @type {AbortController | undefined} */
  let stream;
  addEventListener("pagechange", () => stream?.abort(), { once: true });

  /** @type {Send} */
  const send = (input, page) =>
    busy(run, async () => {
      refill(answer, h("p", { class: "hint" }, "Waiting for the answer…"));
      stream?.abort();
      stream = op.stream ? new AbortController() : undefined;
      const { result, next } = await ask(id, input, { link: page, signal: stream?.signal });
      const shown = !result.ok
        ? [failure(op, input, result, (same) => send(same, page))]
        : stream
          ? [streamView(/** @type {Items<Json>} */ (result.output), stream)]
          : success(op, input, /** @type {Json | undefined} */ (result.output), next, send);
      refill(
        answer,
        ...shown,
        result.replayed &&
          h("p", { class: "hint" }, "This is the first answer again. The call ran once."),
        result.receiptId &&
          h("p", { class: "hint" }, "Receipt ", link("receipts", result.receiptId)),
      );
      if (!result.ok && result.problem.errors?.length) form.blame(result.problem.errors);
      else answer.scrollIntoView({ block: "nearest" });
    });
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const input = form.read();
    if (input) void send(input);
  }

  const left = h(
    "form",
    { class: "card", novalidate: true, submit },
    form.element,
    h("div", { class: "actions" }, run),
  );
  const right = h(
    "section",
    { class: "card", "aria-label": "Answer" },
    h("div", { class: "bar" }, h("h2", {}, "Answer")),
    answer,
  );
  const about = h("p", { class: "lead" });
  fill(about, ...prose([...new Set([op.title, op.description])].filter(Boolean).join("\n")));
  return [
    back,
    h("div", { class: "title" }, h("h1", { class: "id" }, id), badges(op)),
    about,
    ways(op),
    h("div", { class: "columns" }, left, right),
  ];
}

/**
 * Its name on each interface.
 * @param {Operation} op
 */
function ways({ bindings: { rest, mcp, cli }, stage }) {
  /** @type {(kind: string, name: string) => HTMLElement} */
  const way = (kind, name) => h("span", {}, h("b", {}, kind), " ", h("code", {}, name));
  return h(
    "p",
    { class: "ways" },
    way(rest.method, rest.path),
    stage === "mcp" && mcp?.tool && way("MCP", mcp.tool),
    cli?.path && way("CLI", [contract.service.name, ...cli.path].join(" ")),
  );
}

/**
 * @param {Operation} op
 * @param {Members} input
 * @param {Json | undefined} output
 * @param {Answer["next"]} next
 * @param {Send} send
 * @returns {Child[]}
 */
function success(op, input, output, next, send) {
  const id = String(member(output, "id"));
  if (op.id.startsWith("ops.plans.")) {
    const plan = String(input.id ?? id);
    return [h("p", {}, "Plan ", link("plans", plan)), planView(plan)];
  }
  if (op.task === "durable") {
    note("tasks", id, op.id);
    return [taskView(id), h("p", { class: "hint" }, "Task ", link("tasks", id))];
  }
  const outlets = Object.values(op.bindings.rest.responseFields ?? {});
  const setsCookie = outlets.some((one) => one.in === "cookie" || /^set-cookie$/i.test(one.name));
  return [
    h("p", {}, status("succeeded")),
    op.secret &&
      h("p", { class: "notice warn" }, "This is shown once. Copy it before you leave the page."),
    output !== undefined && valuePanel("Output", output),
    setsCookie &&
      h(
        "p",
        { class: "hint" },
        "A browser keeps an answer's cookies to itself, so they are not shown.",
      ),
    nextPage(op, input, output, next, send),
  ];
}

/**
 * @param {Operation} op
 * @param {Members} input
 * @param {Json | undefined} output
 * @param {Answer["next"]} linked
 * @param {Send} send
 * @returns {Child}
 */
function nextPage({ pagination }, input, output, linked, send) {
  if (!pagination) return undefined;
  /** @type {(input: Members, page?: string) => HTMLElement} */
  const offer = (input, page) =>
    h(
      "div",
      { class: "actions" },
      button("Next page", () => send(input, page)),
    );
  const { cursor, next } = pagination;
  if (cursor !== undefined && next !== undefined) {
    const after = member(output, next) ?? "";
    return after !== "" && offer({ ...input, [cursor]: after });
  }
  try {
    return linked && offer(input, linked());
  } catch (error) {
    const result = refused(error);
    return !result.ok && problemView(result.problem);
  }
}

/**
 * @param {Operation} op
 * @param {Members} input
 * @param {{ problem: Problem, receiptId?: string }} result
 * @param {Send} send
 */
function failure(op, input, { problem, receiptId }, send) {
  const again = button("Send again", () => send(input), { class: "primary" });
  /** @type {(text: string, ...buttons: Child[]) => HTMLElement} */
  const advised = (text, ...buttons) =>
    problemView(problem, h("p", {}, text), h("div", { class: "actions" }, ...buttons));
  switch (problem.code) {
    case "outcome_unknown": {
      if (op.idempotency === "none")
        return advised("It has no key, so check what happened before you run it again.");
      if (!receiptId)
        return advised(
          "Sending it again is safe: it has the same key, so it runs once at most.",
          again,
        );
      const anew = button("Run it as a new call", () => (dropKey(op.id, input), send(input)), {
        class: "danger",
      });
      return advised(
        "The service can't tell either. Check what happened before you run it a second time.",
        anew,
      );
    }
    case "approval_required":
      return advised(
        "Nothing has happened yet. Send it again once a person has approved it.",
        again,
      );
    case "in_progress":
    case "rate_limited":
    case "unavailable":
      return advised("Try the same call later.", again);
    default:
      return problemView(problem);
  }
}
