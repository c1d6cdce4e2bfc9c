// Stands in for the SDK's module of this name, so that requests go through `fetch`.

export { send } from "./transport.js";
