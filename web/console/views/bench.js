// An operation's form beside its answer. It sends nothing that the visitor did not mean.

import { ask } from "../calls.js";
import { confirm } from "../confirm.js";
import { isDestructive } from "../contract.js";
import { busy, fill, h, refill } from "../dom.js";
import { held } from "../files.js";
import { inputForm } from "../form/form.js";
import { withoutSecrets } from "../form/secrets.js";
import { dropKey } from "../keys.js";
import { same } from "../sdk/json.js";
import { keep, recall } from "../session.js";
import { credits } from "../show/labels.js";
import { valuePanel } from "../show/value.js";
import { answerView, traceOf, traceView } from "./answer.js";

/** @import { Operation } from "../contract.js" */
/** @import { Members } from "../sdk/contract.js" */
/** @import { Sent, Trace } from "./answer.js" */

const [EARLIER, ON_SCREEN] = ["Send the earlier input", "Send what is on screen"];

/** @returns {{ [operation: string]: Trace | undefined }} What outlasts a reload: no input or output. */
function traces() {
  return Object.assign(Object.create(null), JSON.parse(recall("answers") ?? "{}"));
}

/**
 * @param {Operation} op
 * @param {Trace} left
 */
function trace(op, left) {
  keep("answers", JSON.stringify({ ...traces(), [op.id]: left }));
}

/** @param {Operation} op */
export function bench(op) {
  const form = inputForm(op);
  // The first click of a double one has sent the form.
  const click = (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault();
  const run = h("button", { class: "primary", click }, "Run");
  const answer = h("div", { class: "stack", "aria-live": "polite" });
  /** @type {Sent | undefined} The last call, once it is answered. */
  let last;
  /** @type {AbortController | undefined} The last call's, from the moment that it is sent. */
  let current;
  /** @type {Members} What the form said when that call was made. */
  let typed = {};

  /** @type {(input: Members, page?: string) => Promise<void>} */
  async function send(input, page) {
    refill(answer, h("p", { class: "hint" }, "Waiting for the answer…"));
    forget(false);
    const own = (current = new AbortController());
    const stream = op.stream ? own : undefined;
    if (stream) addEventListener("pagechange", () => stream.abort(), { signal: own.signal });
    trace(op, { isOpen: op.effect === "mutation" });
    const answered = await ask(op.id, input, { link: page, signal: stream?.signal });
    if (current !== own) return;
    last = { op, input, page, stream, ...answered };
    trace(op, traceOf(last));
    refill(answer, ...answerView(last, actions));
    const { result } = answered;
    if (!result.ok && result.problem.errors?.length) form.blame(result.problem.errors);
    else answer.scrollIntoView({ block: "nearest" });
  }

  /** @param {Members} input What the form says now. */
  async function start(input) {
    if (!(await isMeant(op, input, last))) return;
    typed = input;
    await send(input);
  }

  const actions = {
    /** @type {(input: Members, page?: string) => Promise<void>} */
    next: (input, page) => busy(run, () => send(input, page)),
    /** @type {(sent: Sent) => Promise<void>} */
    again: ({ input, page }) =>
      busy(run, async () => {
        const choice = same(form.peek(), typed) ? EARLIER : await askWhich();
        if (choice === EARLIER) return send(input, page);
        const now = choice && form.read();
        if (now) await start(now);
      }),
    /** @type {(sent: Sent) => Promise<void>} */
    anew: ({ input, page }) =>
      busy(run, async () => {
        const edited =
          !same(form.peek(), typed) && " It has the input below, not what the form has now.";
        const why = `The first call may have taken effect. This is a second one.${edited || ""}`;
        if (!(await confirmRun(op, input, why))) return;
        dropKey(op.id, input);
        await send(input, page);
      }),
  };

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const input = form.read();
    if (input) void busy(run, () => start(input));
  }

  /** A watch ends when its page is left, so what is followed is shown anew. */
  function resume() {
    const left = traces()[op.id];
    if (last?.result.ok && (left?.task || left?.plan)) fill(answer, ...answerView(last, actions));
    else if (!current) fill(answer, ...traceView(op, left));
  }

  /** Drops the answer, also one that is still on its way. */
  function forget(clears = true) {
    current?.abort();
    if (last?.file) held.delete(last.file.reference.id);
    [last, current] = [undefined, undefined];
    if (clears) fill(answer);
  }

  const element = h(
    "div",
    { class: "columns bench" },
    h(
      "form",
      { class: "card", novalidate: true, submit },
      form.element,
      h("div", { class: "actions" }, run),
    ),
    h(
      "section",
      { class: "card", "aria-label": "Answer" },
      h("div", { class: "bar" }, h("h2", {}, "Answer")),
      answer,
    ),
  );
  return { element, form, resume, forget, hasSent: () => current !== undefined };
}

function askWhich() {
  const text = "The earlier input repeats that call. What is on screen is a new call.";
  return confirm("The form has changed since it was sent", [h("p", {}, text)], EARLIER, ON_SCREEN);
}

/**
 * Asks before a call that may destroy something, or that would do a second time what was just done.
 * @param {Operation} op
 * @param {Members} input
 * @param {Sent | undefined} last
 */
async function isMeant(op, input, last) {
  const hasRun =
    last &&
    (last.result.ok ||
      (op.idempotency === "none" && last.result.problem.code === "outcome_unknown"));
  const isRepeat = op.effect === "mutation" && hasRun && same(last.input, input);
  if (isRepeat)
    return confirmRun(op, input, "This input was just sent. Running it again is a new call.");
  return !isDestructive(op) || confirmRun(op, input);
}

/**
 * @param {Operation} op
 * @param {Members} input
 * @param {string} [repeat] Why it is a repeat, if it is one.
 */
async function confirmRun(op, input, repeat) {
  const cost = op.rules?.price
    ? "It is charged by its rule."
    : op.cost && `It costs ${credits(op.cost)}.`;
  const reasons = [repeat, isDestructive(op) && "It may delete or overwrite.", cost];
  const explanation = [
    h("p", {}, reasons.filter(Boolean).join(" ")),
    Object.keys(input).length > 0 && valuePanel("Input", withoutSecrets(input, op.inputSchema)),
  ];
  const question = `Run ${op.id}${repeat ? " again" : ""}?`;
  return (await confirm(question, explanation, `Run ${op.id}`)) !== undefined;
}
