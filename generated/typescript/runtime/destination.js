// Where an operation is called, and whose secrets go there.

import { refusal } from "./problem.js";

/** @import { ClientOptions, Secrets } from "./api.js" */
/** @import { Contract } from "./contract.js" */

/** @typedef {{ origin: string, prefix: string, secrets: Secrets }} Destination */

/**
 * @param {Contract} contract
 * @param {ClientOptions} settings
 * @returns {(server: string | undefined) => Destination} By a binding's `server`.
 */
export function destinations({ servers }, settings) {
  const [first = ""] = servers;
  const main = under(baseUrl(settings.baseUrl), first.startsWith("/") ? first : "", settings);
  const declared = servers.filter((one) => URL.canParse(one)).map((one) => new URL(one).origin);
  const others = new Map(
    Object.entries(settings.servers ?? {}).map(([server, own]) => {
      const { origin } = baseUrl(server);
      return [origin, { url: baseUrl(own.baseUrl ?? origin), own }];
    }),
  );
  return (server) => {
    if (server === undefined) return main;
    const url = new URL(server, main.origin + main.prefix);
    const other = others.get(url.origin);
    if (other) return under(other.url, url.pathname, other.own);
    if (url.origin === main.origin || declared.includes(url.origin)) {
      return { ...main, prefix: trimmed(url.pathname) };
    }
    const mayBeReal = declared.length === 0 && (isLoopback(url.origin) || !isLoopback(main.origin));
    if (mayBeReal || declared.includes(main.origin)) return under(url, "", {});
    // A call that is meant for a test server must not reach the real one.
    throw refusal(
      "invalid_input",
      `This operation has a server of its own, ${server}, and the base URL is none of the contract's. Say where that server is, in the option \`servers\``,
    );
  };
}

/**
 * @param {URL} url
 * @param {string} path Is added unless the URL ends in it.
 * @param {Secrets} secrets
 * @returns {Destination}
 */
function under({ origin, pathname }, path, secrets) {
  const [own, more] = [trimmed(pathname), trimmed(path)];
  return { origin, prefix: own.endsWith(more) ? own : own + more, secrets };
}

/** @param {string} origin */
function isLoopback(origin) {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(origin).hostname);
}

/** @param {string} path */
function trimmed(path) {
  return path.replace(/\/+$/, "");
}

/** @param {string} text */
function baseUrl(text) {
  const refuse = (/** @type {string} */ why) => refusal("invalid_input", `The base URL ${why}`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw refuse(`\`${text}\` is no http:// or https:// URL`);
  }
  if (url.username || url.password) throw refuse("can't hold a credential; give it as the token");
  if (/[?#]/.test(url.href)) throw refuse("can't have a query or a fragment");
  return url;
}
