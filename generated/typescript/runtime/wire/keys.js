// Which field each key of a query, a form or a JSON body belongs to.

import { ANY, OBJECT, has } from "./kinds.js";

/** @import { Place, Rest, Wire } from "../contract.js" */
/** @import { Slot } from "./slot.js" */
/** @import { Style } from "./text.js" */

/** The names on the wire of the members of one object. */
export class Keys {
  /**
   * The input, or the field that is the whole body.
   * @type {Slot}
   */
  object;
  /**
   * By wire name: the field, how its list is spelt, and its binding.
   * @type {Map<string, { field: string; style: Style; wire: Wire }>}
   */
  fields = new Map();

  /**
   * @param {Slot} input
   * @param {Rest} rest
   * @param {Place} place
   */
  constructor(input, rest, place) {
    if (place === "body" && rest.body !== undefined) {
      this.object = input.member(rest.body);
      return;
    }
    this.object = input;
    for (const [field, wire] of Object.entries(rest.fields)) {
      const style = wire.explode === false ? "joined" : "repeated";
      if (wire.in === place) this.fields.set(wire.name, { field, style, wire });
    }
  }

  /** @param {string} name On the wire. */
  slot(name) {
    return this.object.member(this.fields.get(name)?.field ?? name);
  }

  /**
   * Whether a server reads `key` as this wire name and, in `name[member]`, this member.
   * @param {string} key
   * @param {string} name
   * @param {string} [member]
   */
  means(key, name, member) {
    const [foundName, foundMember] = this.split(key);
    return foundName === name && foundMember === member;
  }

  /**
   * @param {string} key
   * @returns {[string, string?]}
   */
  split(key) {
    if (!key.endsWith("]") || this.fields.has(key)) return [key];
    // A wire name may hold brackets itself, so the longest one that fits is meant.
    const fitting = [...this.fields.keys()].filter((name) => key.startsWith(`${name}[`));
    const longest = fitting.sort((a, b) => b.length - a.length)[0];
    if (longest !== undefined) return [longest, key.slice(longest.length + 1, -1)];
    const open = key.indexOf("[");
    if (open < 0) return [key];
    const kinds = this.object.member(key.slice(0, open)).kinds();
    return has(kinds, OBJECT) && kinds !== ANY
      ? [key.slice(0, open), key.slice(open + 1, -1)]
      : [key];
  }
}
