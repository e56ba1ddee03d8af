// A behavior tree. With room it is a map, from left to right; without, an indented outline.
import { html, useLayoutEffect } from "../../vendor/preact.js";
import { classes } from "../format.js";
import { useWidth } from "../hooks.js";
import { NodeFace } from "./face.js";

const BRANCH_WIDTH = 96;
const LEAF_WIDTH = 180;
// In a larger tree, what a run did not reach is folded, or the path would be lost among it.
const MOST_UNFOLDED = 40;
const STEPS = { ArrowDown: 1, ArrowUp: -1, Home: -Infinity, End: Infinity };

/**
 * `path` is a run's, and lights its nodes. `covered` holds the ids of nodes that rehearsals reach.
 * `levels` maps a node's number to its worst problem. With `onOpen`, the selection follows the keys, and Enter opens.
 */
export function Diagram({ nodes, path, covered, levels, selected, onSelect, onOpen }) {
  const [frame, width] = useWidth();
  const visits = path && new Map(path.map((visit) => [visit.node, visit]));
  const depth = (number) => Math.max(0, ...nodes[number].children.map((child) => 1 + depth(child)));
  const descendants = (number) => nodes[number].children.reduce((sum, child) => sum + 1 + descendants(child), 0);
  const layout = width >= depth(0) * BRANCH_WIDTH + LEAF_WIDTH ? "map" : "outline";

  useLayoutEffect(() => {
    const face = frame.current.querySelector("[aria-selected=true]");
    face?.scrollIntoView({ block: "nearest" });
    // A node that is moved or deleted takes the keyboard's place with it.
    if (onOpen && document.activeElement.matches("body, .node")) face?.focus();
  }, [selected]);

  function onKeyDown(event) {
    const faces = [...frame.current.querySelectorAll(".node")];
    if (event.altKey) return;
    if (Object.hasOwn(STEPS, event.key)) {
      const next = faces.indexOf(event.target) + STEPS[event.key];
      const face = faces[Math.max(0, Math.min(faces.length - 1, next))];
      face.focus();
      if (onOpen) face.click();
    } else if (event.key === "Enter" && onOpen) onOpen(nodes[faces.indexOf(event.target)]);
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  }

  function limb(number, level, wired) {
    const node = nodes[number];
    const visit = visits?.get(number);
    const missed = covered && !covered.has(node.id);
    const folded = visits && !visit && nodes.length > MOST_UNFOLDED;
    const children = folded ? [] : node.children;
    const lastLit = children.findLastIndex((child) => visits?.has(child));
    const look = classes(
      "node",
      children.length ? "branch" : "leaf",
      visits && (visit ? "lit" : "unlit"),
      missed && "missed",
      node.broken ? "error" : levels?.get(number),
    );
    return html`
      <li role="none" class=${classes(visit && "on-path", wired && "passes")}>
        <div
          class=${look}
          role="treeitem"
          aria-level=${level}
          aria-selected=${number === selected}
          tabindex=${number === (selected ?? 0) ? 0 : -1}
          onClick=${() => onSelect?.(node, number)}
          onDblClick=${() => onOpen?.(node)}
        >
          <${NodeFace} node=${node} visit=${visit} playing=${Boolean(visits)} missed=${missed} folded=${folded && descendants(number)} />
        </div>
        ${children.length > 0 && html`<ul role="none">${children.map((child, index) => limb(child, level + 1, index < lastLit))}</ul>`}
      </li>
    `;
  }

  return html`
    ${path?.some((visit) => visit.result === "failure") &&
    html`<p class="quiet">Lit nodes ran. “In order” stops at a “no”: that is how a story waits.</p>`}
    <div ref=${frame} class=${classes("diagram", layout, onSelect && "selectable")} onKeyDown=${onKeyDown}>
      <ul role="tree" aria-label="Scenario tree">${limb(0, 1, false)}</ul>
    </div>
  `;
}

/** The run on its tree. If the tree has been edited since, the path is drawn alone. */
export function RunDiagram({ tree, path, onSelect }) {
  const same = (visit, node) => node?.type === visit.type && node.name === visit.name && (!node.text || node.type === "query" || node.text === visit.text);
  if (tree && (path ?? []).every((visit) => same(visit, tree.nodes[visit.node]))) {
    return html`<${Diagram} nodes=${tree.nodes} path=${path} onSelect=${onSelect} />`;
  }
  const ancestors = [];
  const nodes = path.map(({ type, name, text, depth }, number) => {
    ancestors[depth - 1]?.children.push(number);
    return (ancestors[depth] = { type, name, text, children: [], does: [], yes: [], no: [] });
  });
  return html`
    ${tree !== undefined && html`<p class="quiet">The tree has changed since. This is the path that it took then.</p>`}
    <${Diagram} nodes=${nodes} path=${path.map((visit, node) => ({ ...visit, node }))} />
  `;
}
