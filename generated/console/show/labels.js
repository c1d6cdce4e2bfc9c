// Short pieces of text that many pages share: states, prices, sizes, times and policy.

import { isDestructive } from "../contract.js";
import { h } from "../dom.js";

/** @import { Operation } from "../contract.js" */

const TONES = new Map(
  Object.entries({
    good: ["succeeded", "approved", "used", "verified"],
    bad: ["failed", "denied", "not_verified"],
    warn: ["awaiting_approval"],
    alarm: ["unknown"],
    live: ["queued", "running"],
  }).flatMap(([tone, states]) => states.map((state) => [state, tone])),
);

const WORDS = new Map([
  ["unknown", "outcome unknown"],
  ["never", "never happened"],
]);

/** @param {string} state */
export function tone(state) {
  return TONES.get(state) ?? "plain";
}

/** @param {string} state */
export function status(state) {
  return h(
    "span",
    { class: `status ${tone(state)}` },
    WORDS.get(state) ?? state.replaceAll("_", " "),
  );
}

/** @param {number | bigint} amount */
export function credits(amount) {
  return `${amount.toLocaleString()} ${Number(amount) === 1 ? "credit" : "credits"}`;
}

/**
 * What something has cost, which must not be taken for its quote.
 * @param {{ price: number | bigint, charged: number | bigint }} thing
 * @param {boolean} hasEnded
 */
export function charge({ price, charged }, hasEnded) {
  if (Number(price) === 0 && Number(charged) === 0) return h("span", {}, "Free");
  const [quote, cost] = [`${credits(price)} quoted`, `${credits(charged)} charged`];
  if (hasEnded) return h("span", {}, cost, charged < price && h("small", {}, ` of ${quote}`));
  return h("span", {}, quote, charged > 0 && h("small", {}, ` (${cost} so far)`));
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {string | number} when */
export function time(when) {
  return new Date(when).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * What a record declares: a badge's text, its tone, and what it means.
 * @param {Operation} op
 */
export function policy(op) {
  const { sunset, use: successor } = typeof op.deprecated === "object" ? op.deprecated : {};
  /** @type {([string, string, string] | false | undefined)[]} */
  const all = [
    op.effect === "read"
      ? ["read", "plain", "It changes nothing."]
      : ["mutation", "live", "It changes something."],
    isDestructive(op) && ["destructive", "bad", "It may delete or overwrite."],
    op.approval === "policy_may_require" && [
      "may need approval",
      "warn",
      op.rules?.hold
        ? `It waits for a person's approval if \`${op.rules.hold}\`.`
        : "Policy may hold it until a person approves it.",
    ],
    op.approval === "human_only" && ["people only", "warn", "No agent may call it."],
    op.cost !== undefined && [
      op.rules?.price ? "priced by a rule" : credits(op.cost),
      "warn",
      op.rules?.price
        ? `A call costs \`${op.rules.price}\` credits of your budget.`
        : `A call that succeeds, or may have, takes ${credits(op.cost)} from your budget. Policy may quote another price.`,
    ],
    op.rules?.deny && [
      "has rules",
      "warn",
      `It may be refused: ${op.rules.deny.map((it) => it.reason).join(" ")}`,
    ],
    op.rateLimit !== undefined && [
      op.rateLimit,
      "plain",
      `One caller may call it ${rate(op.rateLimit)}.`,
    ],
    op.secret && ["secret", "bad", "Its output is shown once."],
    op.idempotency !== "none" && [
      "keyed",
      "plain",
      `It ${op.idempotency === "required" ? "needs" : "takes"} an idempotency key. A repeat with the same key gives the first answer.`,
    ],
    op.task === "durable" && [
      "task",
      "plain",
      "It runs in the background. The call answers with a task, whose result is the output.",
    ],
    op.recover && [
      "recovers",
      "plain",
      "If a call is cut off, the service finds out whether it took effect.",
    ],
    op.stream && ["stream", "plain", "Its answer is items, which come one by one."],
    op.programmatic === "bounded" && [
      "bounded",
      "plain",
      "An agent's program may call it, within a count.",
    ],
    op.workflow && ["in plans", "plain", "It may be a node of a plan."],
    op.anonymous && ["no token", "good", "Anyone may call it."],
    op.audience === "internal" && [
      "internal",
      "warn",
      "It exists only for holders of ops:internal.",
    ],
    op.deprecated && ["deprecated", "bad", "It is meant to go."],
    sunset !== undefined && [`sunset ${sunset}`, "bad", "It may be gone from that day."],
    successor !== undefined && [`use ${successor}`, "plain", "Call that operation instead."],
  ];
  for (const scope of op.scopes ?? [])
    all.push([`scope ${scope}`, "plain", "The token must hold this scope."]);
  const sets = op.anyScopes?.map((set) => set.join(" + ")) ?? [];
  if (sets.length > 0)
    all.push([
      `scopes ${sets.join(" or ")}`,
      "plain",
      "The token must hold one of these sets of scopes.",
    ]);
  return all.flatMap((one) => (one ? [{ text: one[0], tone: one[1], meaning: one[2] }] : []));
}

/** @param {string} limit Such as `60/m`. */
function rate(limit) {
  const [count, unit = ""] = limit.split("/");
  const period = { s: "a second", m: "a minute", h: "an hour", d: "a day" }[unit] ?? `in ${unit}`;
  return `${count === "1" ? "once" : `${count} times`} ${period}`;
}

/** @param {Operation} op */
export function badges(op) {
  const each = policy(op).map(({ text, tone, meaning }) =>
    h("span", { class: `badge ${tone}`, title: meaning }, text),
  );
  return h("span", { class: "badges" }, ...each);
}
