// The types that a program meets. The generated declarations fill them in for each operation.

import type { Kind } from "./codes.js";

export interface ClientOptions {
  /** May end in a path, for a service that is nested under a prefix. */
  baseUrl: string;
  /** Sent as the contract's `auth` says. For `basic` it is `user:password`, or a token alone. */
  token?: string | undefined;
  /** How long one request may take in all. The default is 60 seconds. */
  timeoutMs?: number | undefined;
  /** Sends the requests, in place of Node's HTTP client or the browser's `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

export interface KeyedOptions extends CallOptions {
  /** A new key for a new call, and the same key for a repeat. */
  idempotencyKey: string;
}

export interface MaybeKeyedOptions extends CallOptions {
  /** With one, a repeat gives the first answer. With none, it runs again. */
  idempotencyKey?: string | undefined;
}

export interface WaitOptions extends CallOptions {
  /** Is shown each view of the task. */
  onView?: ((task: Task) => void) | undefined;
}

/** The current view of a durable call. */
export interface Task {
  id: string;
  status: "queued" | "running" | "awaiting_approval" | "succeeded" | "failed" | "cancelled";
  done: boolean;
  needsPerson: boolean;
  pollAfterMs: number;
}

/** One thing that is wrong with an input. */
export interface Fault {
  /** A JSON pointer into the input. */
  pointer: string;
  detail: string;
}

/** Why a call failed, as RFC 9457 has it. */
export interface Problem<Code extends string = string, Data = unknown> {
  type: string;
  code: Code;
  status: number;
  title: string;
  detail?: string;
  errors?: Fault[];
  data?: Data;
}

/** What any call may fail with. From a server that opgen did not make, `data` is the body. */
export type CommonProblem =
  | Problem<"approval_required", { approvalId?: string; taskId?: string }>
  | Problem<"over_budget", { price: number | bigint; remaining: number | bigint }>
  | { [Code in Kind]: Problem<Code> }[Exclude<Kind, "approval_required" | "over_budget">];

/** What a method rejects with. Its `try` form gives the same problem with a precise type. */
export declare class ProblemError extends Error {
  readonly name: "ProblemError";
  readonly problem: Problem;
  readonly receiptId: string | undefined;
  constructor(problem: Problem, receiptId?: string);
}

/** Like `JSON.parse`, but an integer that a `number` can't be trusted with is a `bigint`. */
export declare function parseJson(text: string): unknown;

/** Like `JSON.stringify`, but a `bigint` is written as its digits. */
export declare function stringifyJson(value: unknown): string;

export type Result<Output, Failure = Problem> = (
  { ok: true; output: Output } | { ok: false; problem: Failure }
) & {
  receiptId?: string;
  /** Whether the key was known, so that this is the first answer again. */
  replayed: boolean;
};

export type Json = null | boolean | number | bigint | string | Json[] | { [name: string]: Json };

export type JsonSchema = { readonly [keyword: string]: unknown };

export interface Call<Arguments extends unknown[], Output, Failure> {
  /** Gives the output, or rejects with a `ProblemError`. */
  (...args: Arguments): Promise<Output>;
  /** The same call, which gives a typed problem in place of rejecting, and the receipt's id. */
  readonly try: (...args: Arguments) => Promise<Result<Output, Failure>>;
}

export interface Method<Arguments extends unknown[], Output, Failure> extends Call<
  Arguments,
  Output,
  Failure
> {
  /** The operation's id. */
  readonly id: string;
  /** The input's JSON Schema, with the definitions that it refers to. */
  readonly inputSchema: JsonSchema;
}

type Listed<List> = List extends (infer Item)[] ? Item : unknown extends List ? unknown : never;
type ItemOf<Page, Field extends string> = unknown extends Page
  ? unknown
  : Page extends { [Name in Field]?: infer List }
    ? Listed<List>
    : never;

export interface PagedMethod<
  Arguments extends unknown[],
  Page,
  Failure,
  Items extends string,
> extends Method<Arguments, Page, Failure> {
  /** Each page from the input's cursor on, fetched when it is asked for. */
  readonly pages: (...args: Arguments) => AsyncGenerator<Page, void, void>;
  /** The items of those pages. */
  readonly items: (...args: Arguments) => AsyncGenerator<ItemOf<Page, Items>, void, void>;
}

export interface DurableMethod<Arguments extends unknown[], Output, Failure> extends Method<
  Arguments,
  Task,
  Failure
> {
  /** Follows a task to its output. It fails with `approval_required` when a person is needed. */
  readonly wait: Call<[task: Task | string, options?: WaitOptions], Output, Failure>;
}

/** A reference to a file that the service keeps. */
export interface Artifact {
  id: string;
  label: string;
  mediaType: string;
  bytes: number;
  sha256: string;
}

export interface UploadOptions extends CallOptions {
  label?: string | undefined;
  /** By default a `Blob`'s own type, or `application/octet-stream`. */
  mediaType?: string | undefined;
}

/** Both reject with a `ProblemError`. A repeated upload gives the same artifact. */
export interface Files {
  upload(content: Blob | Uint8Array | string, options?: UploadOptions): Promise<Artifact>;
  download(artifact: { id: string }, options?: CallOptions): Promise<Uint8Array>;
}
