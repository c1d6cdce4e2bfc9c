// The types that a program meets. The generated declarations fill them in for each operation.

import type { Kind } from "./codes.js";

export interface Secrets {
  /** Goes in the first scheme of `auth`. For `basic` it is `user:password`, or a token alone. */
  token?: string | undefined;
  /** Is asked for the token before each request, in place of `token`. It refreshes that in time. */
  tokenSource?: (() => string | undefined | Promise<string | undefined>) | undefined;
  /** For any scheme, by its name: `bearer`, `basic`, or that of a header, a query's key or a cookie. */
  credentials?: { [name: string]: string | undefined } | undefined;
}

export interface ServerOptions extends Secrets {
  /** Where that server is, if not where the contract says. */
  baseUrl?: string | undefined;
}

export interface ClientOptions extends Secrets {
  /** May end in a path, for a service that is nested under a prefix. */
  baseUrl: string;
  /** For the operations that have a `server` on another host, by that host's URL. */
  servers?: { [url: string]: ServerOptions } | undefined;
  /**
   * How long one request may take in all. For a file it bounds each silence, and for a stream the
   * wait for its start. The default is 60 seconds.
   */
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
export interface Problem<
  Code extends string = string,
  Data = unknown,
  Name = string extends Code ? string : never,
> {
  type: string;
  code: Code;
  status: number;
  title: string;
  detail?: string;
  errors?: Fault[];
  data?: Data;
  /** Which of the operation's foreign errors it is. */
  declared?: Name;
}

/** A foreign error. Its `code` is its name from a server of opgen's, and else that of its status. */
export interface Declared<Name extends string> extends Problem<Name | Kind, unknown, Name> {
  declared: Name;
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
type ItemOf<Page, Field extends string | undefined> = unknown extends Page
  ? unknown
  : Field extends string
    ? Page extends { [Name in Field]?: infer List }
      ? Listed<List>
      : never
    : Listed<Page>;

export interface PagedMethod<
  Arguments extends unknown[],
  Page,
  Failure,
  Field extends string | undefined,
> extends Method<Arguments, Page, Failure> {
  /** Each page from the input's cursor on, fetched when it is asked for. */
  readonly pages: (...args: Arguments) => AsyncGenerator<Page, void, void>;
  /** The items of those pages. */
  readonly items: (...args: Arguments) => AsyncGenerator<ItemOf<Page, Field>, void, void>;
}

/**
 * The items of a stream, which can be read once. Leaving the loop, `return` or an abort closes the
 * connection. A failure is thrown as a `ProblemError`.
 */
export interface Items<Item> {
  next(): Promise<IteratorResult<Item, void>>;
  return(): Promise<IteratorResult<Item, void>>;
  [Symbol.asyncIterator](): Items<Item>;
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

type IsArtifact<T> = string extends keyof T ? false : keyof Artifact extends keyof T ? true : false;

/** An input that takes a `Blob` or a `File` wherever it has an `ops.Artifact`. */
export type WithFiles<T> = T extends object
  ? IsArtifact<T> extends true
    ? Blob | (T & { content?: Blob })
    : { [Name in keyof T]: WithFiles<T[Name]> }
  : T;

/** An output whose file came as the body: in one of these fields, or with `undefined` as itself. */
export type WithContent<T, Field extends string | undefined> = T extends object
  ? undefined extends Field
    ? T & { content: Blob }
    : { [Name in keyof T]: Name extends Field ? WithContent<T[Name], undefined> : T[Name] }
  : T;

export interface UploadOptions extends CallOptions {
  label?: string | undefined;
  /** By default a `Blob`'s own type, or `application/octet-stream`. */
  mediaType?: string | undefined;
}

/** Both reject with a `ProblemError`. A repeated upload gives the same artifact. */
export interface Files {
  upload(content: Blob | Uint8Array | string, options?: UploadOptions): Promise<Artifact>;
  /** One that has its `content` is not fetched again. */
  download(artifact: { id: string; content?: Blob }, options?: CallOptions): Promise<Uint8Array>;
}
