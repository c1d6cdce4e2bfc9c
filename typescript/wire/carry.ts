// What REST can't carry, so that every interface drops or refuses the same values.

import type { Fault } from "../api.js";
import { type Json, type Members, type Place, type Rest, isObject, own } from "../contract.js";
import { child } from "../problem.js";
import { parameters } from "./routes.js";
import { plain, plainItems } from "./text.js";

export function hasBody(rest: Rest): boolean {
  return Object.values(rest.fields).some((wire) => wire.in === "body");
}

/** Where the members of an input go that are none of its fields. */
export function placeOfExtras(rest: Rest): Place {
  const bodiless = ["GET", "HEAD", "DELETE"].includes(rest.method) && !hasBody(rest);
  return bodiless || rest.body !== undefined ? "query" : "body";
}

/** The input without the values that mean absent outside a JSON body. */
export function carried(rest: Rest, input: Members): Members {
  const extras = placeOfExtras(rest);
  const entries = Object.entries(input).flatMap(([field, value]): [string, Json][] => {
    if (rest.encoding === "form" && field === rest.body && isObject(value)) {
      const members = Object.entries(value);
      value = Object.fromEntries(members.filter(([, inner]) => !meansAbsent(rest, "body", inner)));
    }
    return meansAbsent(rest, own(rest.fields, field)?.in ?? extras, value) ? [] : [[field, value]];
  });
  return Object.fromEntries(entries);
}

function meansAbsent(rest: Rest, place: Place, value: Json): boolean {
  if (place === "body" && rest.encoding === "json") return false;
  if (isObject(value)) {
    return Object.keys(value).length === 0 && (place === "query" || place === "body");
  }
  return value === null || (Array.isArray(value) && value.length === 0);
}

/** The values that can't travel where their fields do. */
export function uncarried(rest: Rest, input: Members): Fault[] {
  return Object.entries(rest.fields).flatMap(([field, wire]) => {
    const value = own(input, field);
    if (value === undefined || wire.in === "query" || wire.in === "body") return [];
    const detail = wire.in === "path" ? pathFault(rest, wire.name, value) : headerFault(value);
    return detail === undefined ? [] : [{ pointer: child("", field), detail }];
  });
}

function pathFault(rest: Rest, name: string, value: Json): string | undefined {
  const vanishes = (segment: string) => ["", ".", ".."].includes(segment);
  const text = plainItems(value)?.map(plain).join(",") ?? plain(value);
  if (vanishes(text)) return "is part of a URL's path, so it can't be empty, `.` or `..`";
  const spans = parameters(rest.path).some((found) => found.name === name && found.spans);
  return spans && text.split("/").some(vanishes)
    ? "is part of a URL's path, so no segment of it can be empty, `.` or `..`"
    : undefined;
}

export function hasControl(text: string): boolean {
  return /[^ -~\u0080-\uffff]/.test(text);
}

function headerFault(value: Json): string | undefined {
  const items = plainItems(value);
  for (const text of (items ?? [value]).map(plain)) {
    if (items && text.includes(",")) return "travels in a header, so its items can't hold a comma";
    if (hasControl(text)) return "travels in a header, so it can't hold a control character";
    if (text.startsWith(" ") || text.endsWith(" ")) {
      return "travels in a header, so it can't start or end with a space";
    }
  }
  return undefined;
}
