// A call as a command of the CLI, a message of MCP, and code for the TypeScript SDK.

import { contract, methods } from "../contract.js";
import { properties, shapeOf } from "../form/shape.js";
import { own } from "../sdk/contract.js";
import { stringifyJson } from "../sdk/json.js";
import { pretty } from "../show/json.js";
import { ROOT } from "./curl.js";
import { FILE, PATH_HINT, holdsFile, sample, typeOfFile, variable } from "./placeholders.js";
import { command, javascript, visible, word } from "./quote.js";

/** @import { Call, Sample } from "./samples.js" */

const { name: SERVICE, auth } = contract.service;
const TOKEN = variable("token");
const takesToken = auth.scheme !== "none";

/**
 * @param {Call} call
 * @returns {Sample}
 */
export function cli(call) {
  const { op, key } = call;
  const program = op.audience === "internal" ? `${SERVICE}-internal` : SERVICE;
  const { path, flags = {} } = op.bindings.cli ?? {};
  const fileFlag = (/** @type {string} */ name) =>
    call.input[name] === FILE && path && own(flags, name);
  const uploads = Object.keys(call.input).flatMap((name) => fileFlag(name) || []);
  const input = Object.fromEntries(Object.entries(call.input).filter(([name]) => !fileFlag(name)));
  const json = [`--input-json ${word(visible(stringifyJson(input)))}`];
  const builtIn = [
    ...((path && fieldFlags({ ...call, input })) ?? json),
    ...uploads.map((flag) => word(`--${flag}=@FILE`)),
    key && `--idempotency-key ${key}`,
    op.task === "durable" && "--wait",
    `--base-url ${word(ROOT)}`,
  ];
  // Where a field has taken a built-in flag's name, that flag goes before the command.
  const taken = new Set(Object.values(flags).map((flag) => `--${flag}`));
  const before = builtIn.filter((one) => one && taken.has(one.split(" ")[0] ?? ""));
  const words = (path ?? ["ops", "invoke", op.id]).map(word);
  const head = [word(program), ...before, ...words].join(" ");
  return sample(
    command([head, ...builtIn.filter((one) => !before.includes(one))]),
    takesToken && `Set \`${TOKEN}\` first.`,
    `In the project's folder, \`opgen call\` can stand for \`${program}\`.`,
    uploads.length > 0 && PATH_HINT,
  );
}

/**
 * A flag for each field, if each has a plain value that its flag gives back unchanged.
 * @param {Call} call
 */
function fieldFlags({ op, input }) {
  const schemas = properties(shapeOf(op.inputSchema).parts);
  const each = Object.entries(input).map(([name, value]) => {
    const flag = own(op.bindings.cli?.flags ?? {}, name);
    const { kind, type } = shapeOf(schemas.get(name) ?? {});
    const isText = typeof value === "string";
    const isPlain =
      ["string", "number", "choice"].includes(kind) && type && isText === (type === "string");
    if (!flag || !isPlain || typeof value === "object" || (isText && /^@|\0/.test(value)))
      return undefined;
    return `${word(`--${flag}`)}=${word(isText ? value : stringifyJson(value))}`;
  });
  return each.includes(undefined) ? undefined : each;
}

/**
 * @param {Call} call
 * @returns {Sample}
 */
export function mcp({ op, input, key }) {
  const name = op.stage === "mcp" ? op.bindings.mcp?.tool : undefined;
  if (!name) return { hint: "It is no tool of the MCP server." };
  const params = { name, arguments: { ...input, ...(key && { idempotencyKey: key }) } };
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  return sample(visible(pretty(message)), `What a host sends to \`${ROOT}/mcp\`.`);
}

/**
 * @param {Call} call
 * @returns {Sample}
 */
export function typescript({ op, input, key, fileType }) {
  if (op.audience === "internal") return { hint: "The public SDK has no internal operation." };
  const method = `client.${own(methods, op.id) ?? op.id}`;
  const token = takesToken ? `, token: process.env.${TOKEN}` : "";
  const type = javascript(typeOfFile(op.bindings.rest, fileType));
  const file = `new File([await openAsBlob("FILE")], "FILE", { type: ${type} })`;
  const written = javascript(input, (value) => (value === FILE ? file : undefined));
  const call = `await ${method}(${written}${key ? `, { idempotencyKey: "${key}" }` : ""})`;
  const use = op.stream
    ? [`const items = ${call};`, "for await (const item of items) console.log(item);"]
    : op.task === "durable"
      ? [`const task = ${call};`, `console.log(await ${method}.wait(task));`]
      : [`const output = ${call};`, "console.log(output);"];
  const lines = [
    ...(holdsFile(input) ? ['import { openAsBlob } from "node:fs";'] : []),
    `import { createClient } from ${javascript(`${SERVICE}-sdk`)};`,
    "",
    `const client = createClient({ baseUrl: ${javascript(ROOT)}${token} });`,
    ...use,
  ];
  return sample(
    lines.join("\n"),
    "`emit: [typescript]` in `opgen.yaml` makes the package.",
    holdsFile(input) && PATH_HINT,
  );
}
