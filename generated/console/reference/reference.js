// What an operation's record says, for someone who wants to call it, or can't.

import { contract, operations } from "../contract.js";
import { h, prose } from "../dom.js";
import { own } from "../sdk/contract.js";
import { KINDS } from "../sdk/problem.js";
import { policy } from "../show/labels.js";
import { text, valuePanel } from "../show/value.js";
import { audience, isForAnyone } from "./access.js";
import { samplesView } from "./samples.js";
import { schemaPanel } from "./schema.js";

/** @import { Operation } from "../contract.js" */
/** @import { Child } from "../dom.js" */
/** @import { inputForm } from "../form/form.js" */

/**
 * @param {Operation} op
 * @param {ReturnType<typeof inputForm> | undefined} form
 */
export function reference(op, form) {
  const output = op.stream ? "Each item" : op.task === "durable" ? "The task's output" : "Output";
  return h(
    "div",
    { class: "stack reference", tabindex: -1 },
    part("Policy and cost", terms(op)),
    part(
      "Input and output",
      h(
        "div",
        { class: "columns" },
        schemaPanel("Input", op.inputSchema, "It takes no input."),
        op.outputSchema === undefined
          ? h("p", { class: "hint" }, "It has no output.")
          : schemaPanel(output, op.outputSchema, "It has no members."),
      ),
    ),
    operations.has(op.id) && part("Errors", errors(op)),
    Boolean(op.examples?.length) && part("Examples", ...(op.examples ?? []).map(example)),
    form && part("The same call in code", samplesView(op, form)),
  );
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
function part(title, ...children) {
  return h(
    "section",
    { class: "card stack", "aria-label": title },
    h("h2", {}, title),
    ...children,
  );
}

/** @param {Operation} op */
function terms(op) {
  const sentences = [
    audience(op),
    ...policy(op).flatMap(({ text, meaning }) =>
      /^(scope|no token|people)/.test(text) ? [] : [meaning],
    ),
    op.cost === undefined && "It costs nothing.",
    op.approval === "never" && "It never waits for an approval.",
    op.formerly?.length && `It was called \`${op.formerly.join("`, `")}\`.`,
  ];
  return h(
    "ul",
    { class: "terms" },
    ...sentences.map((one) => (one ? h("li", {}, ...prose(one)) : undefined)),
  );
}

/**
 * The record's own, and then those that its policy brings.
 * @param {Operation} op
 */
function errors(op) {
  const brought = [
    "invalid_input",
    !isForAnyone(op) && "unauthenticated",
    (op.scopes?.length || op.anyScopes?.length || op.rules?.deny || op.approval === "human_only") &&
      "forbidden",
    op.idempotency === "required" && "idempotency_key_required",
    op.idempotency !== "none" && "idempotency_key_reused",
    ...(op.approval === "policy_may_require"
      ? ["approval_required", "approval_denied", "approval_expired"]
      : []),
    op.cost !== undefined && "over_budget",
    op.secret && "already_delivered",
    op.rateLimit && "rate_limited",
    op.effect === "mutation" && "outcome_unknown",
  ];
  const codes = new Set([...(op.errors ?? []), ...brought.flatMap((code) => (code ? [code] : []))]);
  const lines = [...codes].map((code) => {
    const declared = own(contract.errors ?? {}, code);
    const [status, title] = declared
      ? [declared.covers ?? declared.status, declared.title]
      : (own(KINDS, code) ?? []);
    return h(
      "li",
      {},
      h(
        "div",
        { class: "head" },
        h("span", { class: "name" }, code),
        h("small", {}, String(status ?? "")),
        text(String(title ?? "")),
      ),
      declared?.dataSchema !== undefined &&
        schemaPanel("Its data", declared.dataSchema, "It has no members."),
    );
  });
  return h("ul", { class: "members" }, ...lines);
}

/** @param {NonNullable<Operation["examples"]>[number]} one */
function example({ input = {}, output, error, data }) {
  return h(
    "div",
    { class: "columns" },
    valuePanel("Given", input),
    output !== undefined && valuePanel("It answers", output),
    error !== undefined &&
      valuePanel("It fails with", { code: error, ...(data !== undefined && { data }) }),
  );
}
