// What stands in a sample for the things that its reader supplies.

import { contract } from "../contract.js";
import { stringifyJson } from "../sdk/json.js";
import { BYTES, forFile } from "../sdk/wire/media.js";

/** @import { Json } from "../sdk/contract.js" */

export const FILE = { id: "artifact_ID" };
export const PATH_HINT = "`FILE` is your file's path.";

/** @param {Json} input */
export function holdsFile(input) {
  return stringifyJson(input).includes(stringifyJson(FILE));
}

/**
 * The sentences that apply, and one on the id if the code has it.
 * @param {string} code
 * @param {(string | false | undefined)[]} hints
 */
export function sample(code, ...hints) {
  const upload =
    code.includes(FILE.id) && `\`${FILE.id}\` is the id of a file that you have uploaded.`;
  return { code, hint: [...hints, upload].filter(Boolean).join(" ") };
}

/**
 * The variable for a credential. For `token` it is the one that the CLI reads.
 * @param {string} credential
 */
export function variable(credential) {
  return `${contract.service.name}_${credential}`.toUpperCase().replace(/\W/g, "_");
}

/**
 * The chosen file's media type, or else one that the route takes.
 * @param {import("../sdk/contract.js").Rest} rest
 * @param {string | undefined} chosen
 */
export function typeOfFile(rest, chosen) {
  const range = [rest.contentType ?? []].flat().find((one) => /^[^*]+\/\*$/.test(one));
  if (rest.encoding !== "raw") return chosen ?? BYTES;
  const type = forFile(rest, chosen ?? BYTES);
  return chosen === undefined && type === BYTES && range ? range.replace("*", "TYPE") : type;
}
