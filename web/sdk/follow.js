// What takes several calls: the pages of a list, and a task's way to its end.

import { list, member } from "./contract.js";
import { stringifyJson } from "./json.js";
import { refusal, unwrap } from "./problem.js";

/** @import { Answer } from "./answer.js" */
/** @import { KeyedOptions, Result, Task, WaitOptions } from "./api.js" */
/** @import { Json, Pagination } from "./contract.js" */

/** @typedef {(input?: unknown, options?: Partial<KeyedOptions>) => Promise<Result<unknown>>} Send */

/** What a server's `pollAfterMs` is held within. */
const POLL_MS = { least: 20, most: 30_000 };

/**
 * @param {(input: object, options: Partial<KeyedOptions>, link?: string) => Promise<Answer>} ask
 * @param {Pagination} pagination
 * @param {object} input
 * @param {Partial<KeyedOptions>} options
 * @returns {AsyncGenerator<Json, void, void>}
 */
export async function* pages(ask, { cursor, next }, input = {}, options = {}) {
  /** @type {Set<string>} */
  const seen = new Set();
  const firstKey = options.idempotencyKey;
  /** @type {string | undefined} */
  let link;
  for (;;) {
    const answer = await ask(input, options, link);
    const page = /** @type {Json} */ (unwrap(answer.result));
    // Read first: the page is the program's to change.
    const after = next === undefined ? "" : (member(page, next) ?? "");
    yield page;
    if (cursor === undefined) link = answer.next?.();
    else input = { ...input, [cursor]: after };
    if (link === undefined && after === "") return;
    const place = link ?? stringifyJson(after);
    if (seen.has(place)) {
      // A link may hold a credential.
      const what = link === undefined ? `the cursor ${place}` : "one link";
      throw refusal("internal", `The pages never end: the server gave ${what} twice`);
    }
    seen.add(place);
    // A key belongs to one input.
    if (firstKey) options = { ...options, idempotencyKey: `${firstKey}.${seen.size}` };
  }
}

/**
 * @param {AsyncIterable<Json>} source
 * @param {Pagination} pagination
 * @returns {AsyncGenerator<Json, void, void>}
 */
export async function* items(source, { items: field }) {
  for await (const page of source) yield* list(field === undefined ? page : member(page, field));
}

/**
 * Polls a task until it is done or needs a person. `get` is `ops.tasks.get`.
 * @param {Send} get
 * @param {Task | string} task
 * @param {WaitOptions} options
 */
export async function watch(get, task, options) {
  const id = typeof task === "string" ? task : task.id;
  const { signal, onView } = options;
  for (;;) {
    const view = /** @type {Json} */ (unwrap(await get({ id }, { signal })));
    if (!isTask(view)) throw refusal("internal", "The server's answer is no task to wait for");
    onView?.(view);
    if (view.done || view.needsPerson) return view;
    await pause(Math.min(Math.max(view.pollAfterMs, POLL_MS.least), POLL_MS.most), signal);
  }
}

/**
 * @param {Json} view
 * @returns {view is Json & Task}
 */
function isTask(view) {
  return (
    typeof member(view, "done") === "boolean" && typeof member(view, "pollAfterMs") === "number"
  );
}

/**
 * An abort ends it early, and the next call reports that.
 * @param {number} ms
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<void>}
 */
function pause(ms, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}
