// `fetch`, with the headers by which a server of opgen's makes up for what a page's script can't do.

import { schemes } from "./sdk/credentials.js";

/** @import { Auth } from "./sdk/contract.js" */

/**
 * @param {Auth} auth The route's.
 * @param {string | URL} url
 * @param {RequestInit} init
 */
export async function sendFromPage(auth, url, init) {
  const headers = new Headers(init.headers);
  const cookies = headers.get("cookie");
  if (cookies !== null) headers.set("opgen-cookie", cookies);
  // A script sees neither the status of a redirect nor its headers.
  headers.set("opgen-status", "true");
  // With credentials, a browser answers a refused Basic token with a login box of its own.
  const credentials = schemes(auth).some(({ scheme }) => scheme === "basic")
    ? "omit"
    : "same-origin";
  const response = await fetch(url, { cache: "no-store", ...init, headers, credentials });
  const status = Number(response.headers.get("opgen-status"));
  return status ? Object.defineProperty(response, "status", { value: status }) : response;
}
