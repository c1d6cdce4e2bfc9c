// A plan's nodes as buttons. A small plan is drawn with all its edges. A large one is set in
// stages that wrap, with the edges of the chosen node alone.

import { button, fill, h } from "../dom.js";
import { status, tone } from "../show/labels.js";
import { HEIGHT, ROW, edges, layOut } from "./layout.js";

/** @import { PlanNode } from "./plan.js" */
/** @typedef {Map<string, HTMLElement>} Boxes */

/** A node's width. On a phone two narrow ones fit side by side, without their prices. */
const [WIDE, NARROW] = [212, 130];
const MOST_DRAWN = 12;
const MOST_NAMED = 3;
const PADDING = 14;
const STEPS = new Map(Object.entries({ ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }));

/** @param {PlanNode} node */
export function isOpen(node) {
  return ["pending", "queued", "running", "awaiting_approval"].includes(node.status);
}

/** @param {PlanNode} node */
export function stateOf(node) {
  return node.problem?.code === "outcome_unknown" ? "unknown" : node.status;
}

/**
 * @param {PlanNode[]} nodes
 * @param {number} room The width that it may take.
 * @param {(id: string) => void} choose
 */
export function graph(nodes, room, choose) {
  /** @type {Boxes} */
  const boxes = new Map(nodes.map(({ id }) => [id, button("", () => choose(id))]));
  /** @param {string} tag */
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const lines = svg("svg");
  lines.ariaHidden = "true";
  const path = lines.appendChild(svg("path"));
  const canvas = h("div", { class: "canvas" }, lines);

  const fitting = (nodes.length > MOST_DRAWN ? [] : [WIDE, NARROW]).find(
    (width) => layOut(nodes, width).width <= room - PADDING,
  );
  if (fitting) path.setAttribute("d", place(nodes, fitting, canvas, boxes));
  else canvas.append(stages(nodes, boxes));
  /** @type {string[][]} */
  let joined = [];
  const join = () =>
    fitting || path.setAttribute("d", joined.map((pair) => edge(pair, boxes)).join(""));
  new ResizeObserver(join).observe(canvas);

  /** @type {(nodes: PlanNode[], chosen: string | undefined) => void} */
  function update(nodes, chosen) {
    const all = nodes.flatMap(({ id, dependsOn }) => dependsOn.map((from) => [from, id]));
    joined = all.filter((pair) => chosen !== undefined && pair.includes(chosen));
    const near = new Set(fitting ? [] : joined.flat());
    for (const node of nodes) {
      const box = boxes.get(node.id);
      if (!box) continue;
      box.className = `node ${tone(stateOf(node))}${near.has(node.id) ? " near" : ""}`;
      box.ariaPressed = String(node.id === chosen);
      box.title = `${node.id}: ${node.operation}`;
      // The arrow keys lead to the others, so that Tab need not pass a hundred.
      if (!fitting) box.tabIndex = node.id === chosen ? 0 : -1;
      const amount = isOpen(node) ? `${node.price} quoted` : `${node.charged ?? 0} charged`;
      const price = fitting === WIDE && node.price > 0 && h("small", {}, amount);
      fill(
        box,
        h("strong", {}, node.id),
        h("small", { class: "id" }, node.operation),
        !fitting && node.dependsOn.length > 0 && h("small", {}, after(node.dependsOn)),
        h("span", { class: "bar" }, status(stateOf(node)), price),
      );
    }
    join();
  }
  const label = fitting ? "The plan's nodes" : "The plan's nodes. The arrow keys move between them";
  return {
    element: h("div", { class: "graph", role: "group", "aria-label": label }, canvas),
    update,
  };
}

/** @param {string[]} ids */
function after(ids) {
  return `after ${ids.length > MOST_NAMED ? `${ids.length} nodes` : ids.join(", ")}`;
}

/**
 * Puts each box in its place, and gives the path of the edges.
 * @param {PlanNode[]} nodes
 * @param {number} nodeWidth
 * @param {HTMLElement} canvas
 * @param {Boxes} boxes
 */
function place(nodes, nodeWidth, canvas, boxes) {
  const { spots, width, height } = layOut(nodes, nodeWidth);
  for (const { id, x, row, lane } of spots) {
    const box = boxes.get(id);
    if (lane || !box) continue;
    const frame = { left: x - nodeWidth / 2, top: row * ROW, width: nodeWidth, height: HEIGHT };
    for (const [side, pixels] of Object.entries(frame)) box.style.setProperty(side, `${pixels}px`);
    canvas.append(box);
  }
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  return spots.map(edges).join("");
}

/**
 * Each node is in the stage after the last of those that it depends on.
 * @param {PlanNode[]} nodes
 * @param {Boxes} boxes
 */
function stages(nodes, boxes) {
  /** @type {HTMLElement[][]} */
  const rows = [];
  for (const { id, row, lane } of layOut(nodes, WIDE).spots) {
    const box = boxes.get(id);
    if (box && !lane) (rows[row] ??= []).push(box);
  }
  const ordered = rows.flat();
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const step = STEPS.get(event.key);
    const next = step && ordered[ordered.findIndex((box) => box === event.target) + step];
    if (!next) return;
    event.preventDefault();
    next.click();
    next.focus();
  }
  const groups = rows.map((row, at) =>
    h(
      "div",
      { class: "stage", role: "group", "aria-label": `Stage ${at + 1}` },
      h("small", { "aria-hidden": "true" }, `Stage ${at + 1}`),
      ...row,
    ),
  );
  return h("div", { class: "stages", keydown }, ...groups);
}

/**
 * A line between the middles of two boxes, which pass over it.
 * @param {string[]} pair
 * @param {Boxes} boxes
 */
function edge(pair, boxes) {
  const middles = pair
    .flatMap((id) => boxes.get(id) ?? [])
    .map(
      (box) => `${box.offsetLeft + box.offsetWidth / 2} ${box.offsetTop + box.offsetHeight / 2}`,
    );
  return `M${middles.join("L")}`;
}
