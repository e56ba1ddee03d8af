// The selected node, and all that can be done to it.
import { html, useState } from "../../vendor/preact.js";
import { attempt, useLatest } from "../hooks.js";
import { projectKey } from "../seat.js";
import { isGroup } from "../tree/words.js";
import { useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { isTable, same, valueAt } from "../values.js";
import { childrenOf, Shape } from "./shaping.js";
import { AddStep, ChangeStep, MoveStep } from "./step-dialogs.js";

const topOf = (review) => review.tree.nodes[0].at;
const shapeOf = (review) => new Shape(valueAt(review.data, topOf(review)));

/** A `path` leads from the tree's top node to the selected one. */
export function useSteps(project, seat, doc) {
  const { review } = doc;
  const [path, setPath] = useState([]);
  const selection = useLatest(path);
  const select = (next) => setPath((selection.current = next));
  const [dialog, show] = useDialog();

  /** `work` changes the shape, and gives the node to select. A form names the node that it was `opened` on. */
  const reshape = (work, opened) =>
    doc.rewrite((now) => {
      if (now.stale) throw new Error("The text cannot be read as a tree. Mend it, or undo.");
      const shape = shapeOf(now);
      const node = shape.at(selection.current);
      if (!shape.pathOf(node) || (opened && !same(node, opened))) throw new Error("The tree has changed meanwhile. Choose the step again.");
      const next = shape.pathOf(work(shape, node)) ?? [];
      return { changes: [{ at: topOf(now), value: shape.root }], then: () => select(next) };
    });

  const folder = doc.path.replace(/[^/]*$/, "");
  const others = project.files.filter((file) => file.kind === "scenario" && file.path !== doc.path && file.path.startsWith(folder));
  const players = project.characters.filter((each) => each.scenario === doc.path);
  const character = [players, project.characters].map((cast) => cast.find((each) => each.id === seat.character) ?? cast[0]).find(Boolean)?.id;
  const desk = () => ({
    seat: character === seat.character ? seat : { ...seat, conversation: null },
    character,
    draft: projectKey(project, "step"),
    known: { ...project, ...review.tree, trees: others.map((file) => file.path.slice(folder.length)) },
  });

  /** The tree and the selected node, as the diagram shows them. */
  function shown() {
    const shape = shapeOf(review);
    if (!shape.pathOf(shape.at(selection.current))) select([]);
    return [shape, shape.at(selection.current)];
  }

  function add() {
    const [now, target] = shown();
    function onAdd(node, where, next) {
      return reshape((shape, selected) => {
        if (where === "around") shape.replace(selected, Object.assign(node, { node: selected }));
        else if (where === "end") shape.add(node, isGroup(shape.root.type) ? "inside" : "after", shape.root);
        else shape.add(node, where, selected);
        return next(shape);
      }, target);
    }
    show(AddStep, { desk: desk(), top: now.root, target, parent: now.parentOf(target), onAdd });
  }

  function change() {
    const [, node] = shown();
    const onChange = (value) => reshape((shape, selected) => (shape.replace(selected, value), value), node);
    if (isTable(node)) show(ChangeStep, { desk: desk(), node, onChange });
  }

  function move() {
    const [now, node] = shown();
    const within = now.all(now.whole(node));
    const groups = now.all().filter((each) => isGroup(each?.type) && !within.includes(each));
    const onMove = (to) =>
      reshape((shape, selected) => {
        const [whole, group] = [shape.whole(selected), shape.at(to)];
        shape.remove(whole);
        shape.add(whole, "inside", group);
        return selected;
      }, node);
    show(MoveStep, { groups: groups.map((each) => ({ node: each, path: now.pathOf(each) })), onMove });
  }

  const atOnce = (work) => () => attempt(() => reshape(work));
  const shift = (by) => atOnce((shape, node) => (shape.shift(node, by), node));
  const duplicate = atOnce((shape, node) => {
    const copy = shape.copyOf(shape.whole(node));
    shape.add(copy, "after", shape.whole(node));
    return copy;
  });
  const remove = atOnce((shape, node) => shape.remove(node));
  const unwrap = atOnce((shape, node) => {
    const [[child]] = childrenOf(node);
    shape.replace(node, child);
    return child;
  });
  return { path, select, dialog, add, change, move, duplicate, remove, unwrap, up: shift(-1), down: shift(1) };
}

export function StepTools({ steps, node, disabled, onReveal }) {
  const isTop = !steps.path.length;
  const wraps = node.children.length === 1 && !isGroup(node.type) && node.type !== "subtree";
  const tool = (text, onClick, off) => html`<button class="button" disabled=${disabled || off} onClick=${onClick}>${text}</button>`;
  return html`
    <div class="row step-tools" role="toolbar" aria-label="The selected step">
      <button class="button primary" disabled=${disabled} onClick=${steps.add}><${Icon} name="add" />Add a step</button>
      ${tool("Change", steps.change)}${tool("Move", steps.move, isTop)}${tool("Duplicate", steps.duplicate, isTop)}${wraps && tool("Unwrap", steps.unwrap)}
      <${IconButton} icon="up" label="Move up" disabled=${disabled || isTop} onClick=${steps.up} />
      <${IconButton} icon="down" label="Move down" disabled=${disabled || isTop} onClick=${steps.down} />
      <${IconButton} icon="remove" label="Delete the step" disabled=${disabled} onClick=${steps.remove} />
      <${IconButton} icon="text" label="Show it in the text" disabled=${!node.span} onClick=${() => onReveal(node.span)} />
    </div>
  `;
}
