// Who may call an operation, in words. The server judges each call, whatever is said here.

import { authOf, operations } from "../contract.js";

/** @import { Operation } from "../contract.js" */
/** @import { Me } from "../me.js" */

/** @param {string[]} scopes */
const named = (scopes) => scopes.map((scope) => `\`${scope}\``).join(" and ");

/** @param {Operation} op */
export function isForAnyone(op) {
  return op.anonymous || authOf(op).scheme === "none";
}

/** @param {Operation} op */
export function audience(op) {
  if (!operations.has(op.id)) return "It is a job: only the service's own handlers start it.";
  if (isForAnyone(op)) return "Anyone may call it.";
  const who =
    op.approval === "human_only" ? "A person with a token" : "A person or an agent with a token";
  const needs = [
    op.scopes?.length && named(op.scopes),
    op.anyScopes?.length && op.anyScopes.map(named).join(", or "),
  ].filter(Boolean);
  const scopes =
    needs.length > 0 ? `The token must hold ${needs.join(", and also ")}.` : "It needs no scope.";
  return `${who} may call it. ${scopes}`;
}

/**
 * Why the visitor can't call it, as far as its record says.
 * @param {Operation} op
 * @param {Me | undefined} me
 */
export function obstacle(op, me) {
  if (!operations.has(op.id)) return audience(op);
  if (!me || authOf(op).scheme === "none") return undefined;
  if (op.approval === "human_only" && me.kind === "agent")
    return "You can't call this: it is for people only, and your token is an agent's.";
  /** @param {string[]} scopes */
  const lacking = (scopes) => scopes.filter((scope) => !me.scopes.includes(scope));
  const sets = (op.anyScopes ?? []).map(lacking).sort((a, b) => a.length - b.length);
  const missing = [...lacking(op.scopes ?? []), ...(sets[0] ?? [])];
  return missing.length > 0 && `You can't call this: your token lacks ${named(missing)}.`;
}
