// A call as a command of curl, with the request that the console itself would send.

import { routes } from "../calls.js";
import { authOf, contract } from "../contract.js";
import { nameOf, schemes } from "../sdk/credentials.js";
import { invalid } from "../sdk/problem.js";
import { encode } from "../sdk/wire/encode.js";
import { JSON_TYPE, accepted } from "../sdk/wire/media.js";
import { Slot } from "../sdk/wire/slot.js";
import { baseUrl } from "../session.js";
import { PATH_HINT, sample, typeOfFile, variable } from "./placeholders.js";
import { command, visible, word } from "./quote.js";

/** @import { Auth, Scheme } from "../sdk/contract.js" */
/** @import { Encoded, Part } from "../sdk/wire/encode.js" */
/** @import { Call, Sample } from "./samples.js" */

export const ROOT = baseUrl.replace(/\/$/, "");

/**
 * @param {Call} call
 * @returns {Sample}
 */
export function curl({ op, input, key, fileType }) {
  const { rest } = op.bindings;
  const schema = new Slot(contract.$defs, op.inputSchema);
  const { target, headers, body } = encode({ ...op, at: [], rest }, schema, routes, input);
  if (typeof body === "object" && !Array.isArray(body))
    headers.set("content-type", typeOfFile(rest, fileType));
  if (rest.responses || op.stream) headers.set("accept", accepted(rest, op.stream ?? false));
  if (key) headers.set("idempotency-key", key);
  const secrets = needed(authOf(op)).map((scheme, at) => {
    const name = variable(at === 0 ? "token" : nameOf(scheme));
    return { name, option: credential(scheme, `"$${name}"`) };
  });
  const method =
    { GET: body !== undefined && "-X GET", HEAD: "--head" }[rest.method] ??
    `-X ${word(rest.method)}`;
  const flags = [method, op.stream && "--no-buffer", /[[\]{}]/.test(ROOT + target) && "--globoff"];
  const code = command([
    ["curl", ...flags, word(ROOT + target)].filter(Boolean).join(" "),
    ...secrets.map(({ option }) => option),
    ...[...headers].map(([name, text]) =>
      name === "cookie"
        ? `--cookie ${word(text)}`
        : `-H ${word(text ? `${name}: ${text}` : `${name};`)}`,
    ),
    ...content(body, rest.encoding === "json"),
  ]);
  const names = secrets.map(({ name }) => `\`${name}\``).join(" and ");
  const hasFile =
    typeof body === "object" && (!Array.isArray(body) || body.some((part) => "file" in part));
  return sample(
    code,
    "For bash or zsh.",
    names && `Set ${names} first.`,
    secrets.some(({ option }) => option.startsWith("--user")) &&
      "`--user` takes `user:password`, or a token and a colon.",
    hasFile && PATH_HINT,
    headers.get("content-type")?.endsWith("/TYPE") && "`TYPE` completes its media type.",
  );
}

/**
 * The schemes of the first way to sign in.
 * @param {Auth} auth
 * @returns {Scheme[]}
 */
function needed(auth) {
  return auth.scheme === "any" ? needed(auth.any[0] ?? { scheme: "none" }) : schemes(auth);
}

/**
 * @param {Scheme} scheme
 * @param {string} secret As the shell is to read it.
 */
function credential(scheme, secret) {
  switch (scheme.scheme) {
    case "basic":
      return `--user ${secret}`;
    case "query":
      return `--url-query ${word(`${encodeURIComponent(scheme.query)}=`)}${secret}`;
    case "cookie":
      return `--cookie ${word(`${scheme.cookie}=`)}${secret}`;
    case "header":
      return `-H ${word(`${`${scheme.header}: ${scheme.prefix.trim()}`.trim()} `)}${secret}`;
    default:
      return `-H "authorization: Bearer ${secret.slice(1)}`;
  }
}

/**
 * @param {Encoded["body"]} body
 * @param {boolean} isJson
 */
function content(body, isJson) {
  if (body === undefined) return [];
  if (typeof body === "string") return [`--data-raw ${sayable(isJson ? visible(body) : body)}`];
  return Array.isArray(body) ? body.map(formPart) : ["--data-binary @FILE"];
}

/** @param {Part} part */
function formPart(part) {
  if (part.name.includes("="))
    throw invalid([{ pointer: part.name, detail: "has a `=`, where curl ends a part's name" }]);
  if ("file" in part) return `--form ${word(`${part.name}=@FILE`)}`;
  if (!part.isJson) return `--form-string ${sayable(`${part.name}=${part.text}`)}`;
  const quoted = visible(part.text).replace(/["\\]/g, "\\$&");
  return `--form ${word(`${part.name}="${quoted}";type=${JSON_TYPE}`)}`;
}

/** @param {string} text */
function sayable(text) {
  if (text.includes("\0"))
    throw invalid([
      { pointer: "body", detail: "has a NUL, which no argument of a command can hold" },
    ]);
  return word(text);
}
