// The values that a program meets. `api.d.ts` declares them.

export { parseJson, stringifyJson } from "./json.js";
export { ProblemError } from "./problem.js";
