// What takes several calls: the pages of a list, and a task's way to its end.

import type { KeyedOptions, Result, Task, WaitOptions } from "./api.js";
import { type Json, type Pagination, list, member } from "./contract.js";
import { stringifyJson } from "./json.js";
import { refusal, unwrap } from "./problem.js";

export type Send = (input?: unknown, options?: Partial<KeyedOptions>) => Promise<Result<unknown>>;

/** What a server's `pollAfterMs` is held within. */
const POLL_MS = { least: 20, most: 30_000 };

export async function* pages(
  send: Send,
  pagination: Pagination,
  input: object = {},
  options: Partial<KeyedOptions> = {},
): AsyncGenerator<Json, void, void> {
  const cursors = new Set<string>();
  const firstKey = options.idempotencyKey;
  for (;;) {
    const page = unwrap(await send(input, options)) as Json;
    // Read first: the page is the program's to change.
    const next = member(page, pagination.next) ?? "";
    yield page;
    if (next === "") return;
    const cursor = stringifyJson(next);
    if (cursors.has(cursor)) {
      throw refusal("internal", `The pages never end: the server gave the cursor ${cursor} twice`);
    }
    cursors.add(cursor);
    input = { ...input, [pagination.cursor]: next };
    // A key belongs to one input.
    if (firstKey) options = { ...options, idempotencyKey: `${firstKey}.${cursors.size}` };
  }
}

export async function* items(
  source: AsyncIterable<Json>,
  pagination: Pagination,
): AsyncGenerator<Json, void, void> {
  for await (const page of source) yield* list(member(page, pagination.items));
}

/** Polls a task until it is done or needs a person. `get` is `ops.tasks.get`. */
export async function watch(get: Send, task: Task | string, options: WaitOptions): Promise<Task> {
  const id = typeof task === "string" ? task : task.id;
  const { signal, onView } = options;
  for (;;) {
    const view = unwrap(await get({ id }, { signal })) as Json;
    if (!isTask(view)) throw refusal("internal", "The server's answer is no task to wait for");
    onView?.(view);
    if (view.done || view.needsPerson) return view;
    await pause(Math.min(Math.max(view.pollAfterMs, POLL_MS.least), POLL_MS.most), signal);
  }
}

function isTask(view: Json): view is Json & Task {
  return (
    typeof member(view, "done") === "boolean" && typeof member(view, "pollAfterMs") === "number"
  );
}

/** An abort ends it early, and the next call reports that. */
function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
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
