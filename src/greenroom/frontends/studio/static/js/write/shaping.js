// Adding, moving and removing the nodes of a tree's data.
import { isGroup } from "../tree/words.js";
import { isTable, valueAt } from "../values.js";

/** It changes a copy of the tree. Nodes are told apart as objects, so two that look alike are not confused. */
export class Shape {
  constructor(root) {
    this.root = structuredClone(root);
    // A lone child may be written without a list.
    for (const node of this.all()) if (isGroup(node?.type) && isTable(node.nodes)) node.nodes = [node.nodes];
  }

  at(path) {
    return valueAt(this.root, path);
  }

  pathOf(wanted, node = this.root) {
    if (node === wanted) return [];
    for (const [child, steps] of childrenOf(node)) {
      const rest = this.pathOf(wanted, child);
      if (rest) return [...steps, ...rest];
    }
    return null;
  }

  parentOf(child) {
    return this.all().find((node) => childrenOf(node).some(([each]) => each === child));
  }

  all(node = this.root) {
    return [node, ...childrenOf(node).flatMap(([child]) => this.all(child))];
  }

  /** The node with whatever wraps it alone, such as "Either way". They move as one. */
  whole(node) {
    const parent = this.parentOf(node);
    return parent && !isGroup(parent.type) ? this.whole(parent) : node;
  }

  replace(node, other) {
    const path = this.pathOf(node);
    if (path.length) this.at(path.slice(0, -1))[path.at(-1)] = other;
    else this.root = other;
  }

  /** `where` is "inside", "before" or "after". A node that is in no group gets one, for the two of them. */
  add(node, where, target) {
    if (where === "inside") return void (target.nodes = [...[target.nodes ?? []].flat(), node]);
    const parent = this.parentOf(target);
    if (!isGroup(parent?.type)) return this.replace(target, { type: "sequence", nodes: where === "after" ? [target, node] : [node, target] });
    parent.nodes.splice(parent.nodes.indexOf(target) + (where === "after"), 0, node);
  }

  /** Gives the node that is nearest to where it was. */
  remove(node) {
    const whole = this.whole(node);
    const parent = this.parentOf(whole);
    if (!parent) return (this.root = { type: "sequence", ...(whole.name && { name: whole.name }), nodes: [] });
    const index = parent.nodes.indexOf(whole);
    parent.nodes.splice(index, 1);
    return parent.nodes[index] ?? parent.nodes[index - 1] ?? parent;
  }

  /** What the original remembers under its own name, the copy remembers under another. */
  copyOf(original) {
    const nodes = this.all(structuredClone(original)).filter(isTable);
    const taken = new Set(this.all().map((node) => node?.name));
    for (const named of nodes.filter(({ name, type }) => name && (type === "query" || nodes.some((each) => each.data?.state === name)))) {
      const old = named.name;
      for (let number = 2; taken.has(named.name); number++) named.name = `${old} ${number}`;
      taken.add(named.name);
      for (const node of nodes) {
        if (node.data?.state === old) node.data.state = named.name;
        for (const set of [node.type === "set_state" && node.data, node.yes?.set_state, node.no?.set_state].filter((each) => isTable(each) && old in each)) {
          set[named.name] = set[old];
          delete set[old];
        }
      }
    }
    return nodes[0];
  }

  /** Past one neighbour in its group. */
  shift(node, by) {
    const whole = this.whole(node);
    const siblings = this.parentOf(whole)?.nodes ?? [];
    const index = siblings.indexOf(whole);
    if (siblings[index + by]) siblings.splice(index + by, 0, ...siblings.splice(index, 1));
  }
}

export function childrenOf(node) {
  if (!isTable(node)) return [];
  const field = isGroup(node.type) ? "nodes" : "node";
  if (Array.isArray(node[field])) return node[field].map((child, index) => [child, [field, index]]);
  return node[field] ? [[node[field], [field]]] : [];
}
