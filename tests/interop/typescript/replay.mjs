// Makes the calls on standard input with a generated SDK, and prints what each gave.
// The Rust test that runs it makes the same calls with the Rust client.

import process from "node:process";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { createClient, parseJson, stringifyJson } = await import(pathToFileURL(process.argv[2]));
const { options, calls } = parseJson(await text(process.stdin));
const methods = Object.values(createClient(options)).filter((member) => member.id);
const results = [];
for (const [id, input, idempotencyKey] of calls) {
  const result = await methods.find((method) => method.id === id).try(input, { idempotencyKey });
  results.push(result.ok ? { Ok: result.output ?? null } : { Err: result.problem });
}
process.stdout.write(stringifyJson(results));
