// Where a request carries its credentials.

import { refusal } from "./problem.js";
import { hasControl } from "./wire/carry.js";
import { cookieValue, toHeader } from "./wire/headers.js";
import { escape } from "./wire/text.js";

/** @import { Secrets } from "./api.js" */
/** @import { Auth, Scheme } from "./contract.js" */

/**
 * Every single scheme, the token's first.
 * @param {Auth} auth
 * @returns {Scheme[]}
 */
export function schemes(auth) {
  if (auth.scheme === "any") return auth.any.flatMap(schemes);
  if (auth.scheme === "all") return auth.all;
  return auth.scheme === "none" ? [] : [auth];
}

/**
 * What a program calls a scheme's credential. Its case does not count.
 * @param {Scheme} scheme
 */
export function nameOf(scheme) {
  if (scheme.scheme === "header") return scheme.header;
  if (scheme.scheme === "query") return scheme.query;
  if (scheme.scheme === "oauth") return "bearer";
  return scheme.scheme === "cookie" ? scheme.cookie : scheme.scheme;
}

/**
 * The secrets, with the token that their source gives now. An issuer's is a bearer token,
 * whichever scheme comes first.
 * @param {Auth} auth The service's.
 * @param {Secrets} secrets
 * @returns {Promise<Secrets>}
 */
export async function current(auth, { token, tokenSource, credentials }) {
  if (!tokenSource) return { token, credentials };
  try {
    const fresh = await tokenSource();
    if (!schemes(auth).some(({ scheme }) => scheme === "oauth"))
      return { token: fresh, credentials };
    return { credentials: { ...credentials, bearer: fresh } };
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    throw refusal("unauthenticated", `The call was not sent, for want of a token: ${cause}`);
  }
}

/**
 * Each credential that has a name goes where that name says, and the token in the first scheme.
 * @param {Auth} auth
 * @param {Secrets} secrets
 * @param {{ target: string, headers: Map<string, string> }} request
 */
export function authorize(auth, { token, credentials = {} }, request) {
  const named = new Map(
    Object.entries(credentials).map(([name, one]) => [name.toLowerCase(), one]),
  );
  let { target } = request;
  const headers = new Map(request.headers);
  // Several alternatives may have the same scheme.
  const distinct = new Map(schemes(auth).map((scheme) => [JSON.stringify(scheme), scheme]));
  for (const [at, scheme] of [...distinct.values()].entries()) {
    // One that was read from a file ends in a line break.
    const secret = (named.get(nameOf(scheme).toLowerCase()) ?? (at === 0 ? token : ""))?.trim();
    if (!secret) continue;
    if (scheme.scheme === "query") target = withPair(target, scheme.query, secret);
    else headers.set(...header(scheme, secret, headers.get("cookie")));
  }
  return { target, headers };
}

/**
 * @param {Exclude<Scheme, { scheme: "query" }>} scheme
 * @param {string} secret
 * @param {string | undefined} cookies
 * @returns {[string, string]}
 */
function header(scheme, secret, cookies) {
  if (scheme.scheme === "basic") {
    return [
      "authorization",
      `Basic ${btoa(toHeader(secret.includes(":") ? secret : `${secret}:`))}`,
    ];
  }
  if (scheme.scheme === "cookie") {
    return ["cookie", `${cookies ? `${cookies}; ` : ""}${scheme.cookie}=${cookieValue(secret)}`];
  }
  if (hasControl(secret)) throw refusal("unauthenticated", "The token holds a control character");
  if (scheme.scheme !== "header") return ["authorization", `Bearer ${secret}`];
  return [scheme.header.toLowerCase(), `${scheme.prefix.trim()} ${secret}`.trim()];
}

/**
 * A link to a next page may have the key already.
 * @param {string} target
 * @param {string} key
 * @param {string} secret
 */
function withPair(target, key, secret) {
  const [, path = "", query = ""] = /^([^?]*)\??(.*)/.exec(target) ?? [];
  const start = `${escape(key)}=`;
  const others = query.split("&").filter((pair) => pair !== "" && !pair.startsWith(start));
  return `${path}?${[...others, start + escape(secret)].join("&")}`;
}
