// Choosing a step, filling it in, and choosing where it goes.
import { html, useState } from "../../vendor/preact.js";
import { TryQuestion } from "../tree/try-question.js";
import { hintFor, isCondition, isGroup, wordFor } from "../tree/words.js";
import { Dialog, Field, FormDialog, Select } from "../ui/forms.js";
import { ValueDialog } from "../ui/value-dialog.js";
import { valueAt } from "../values.js";
import { fieldsOf, MORE_STEPS, PATTERNS, STEPS } from "./steps.js";

const GOES_ON = { label: "If it is no, go on to the next steps anyway", at: ["goesOn"], kind: "flag", otherwise: true };

export const called = (node) => `“${node.name || wordFor(node.type)}”`;

/** Puts a box to try each question under it. `desk` has `draft`, `known`, `seat`, and the `character` who is asked about. */
function withTrials(fields, { seat, character }) {
  const trial = (at) => (value) => html`<${TryQuestion} ...${{ seat, character }} question=${valueAt(value, at)} statement=${value.statement} />`;
  return fields.map(({ asks, ...field }) => (asks && character ? { ...field, below: trial(field.at) } : field));
}

export function ChangeStep({ desk, node, onChange, onClose }) {
  const [title, intro] = [wordFor(node.type), hintFor(node.type) && `${hintFor(node.type)}.`];
  const fields = withTrials(fieldsOf(node.type, desk.known), desk);
  return html`<${ValueDialog} ...${{ title, intro, fields, onClose }} draft=${desk.draft} start=${node} onSubmit=${onChange} />`;
}

/** `onAdd(node, where, next)`. `where` is a place beside `target`, "around" it, or the "end" of the `top` node. `next` gives the node to select. */
export function AddStep({ desk, top, target, parent, onAdd, onClose }) {
  const places = [
    ...(isGroup(target.type) ? [["inside", `Inside ${called(target)}, at the end`]] : []),
    ["after", `After ${called(target)}${isCondition(target.type) && !["selector", "random"].includes(parent?.type) ? ", if that is yes" : ""}`],
    ["before", `Before ${called(target)}`],
    ...(parent ? [["end", "At the end of the whole scene"]] : []),
  ];
  const [where, setWhere] = useState(places[0][0]);
  const [step, setStep] = useState(null);
  if (step) {
    // Elsewhere a "no" stops nothing: it is what lets the next step be tried.
    const holder = { inside: target, end: top }[where] ?? parent;
    const stops = (step.waits || isCondition(step.start.type)) && !["selector", "random"].includes(holder?.type);
    function add({ goesOn = true, ...value }) {
      const node = step.make?.(value) ?? value;
      const whole = stops && goesOn ? { type: "succeed", node } : node;
      // What is added next is mostly meant to follow from a question, and to go beside a pattern.
      const next = step.make ? (shape) => (isGroup(whole.type) ? shape.parentOf(whole) : whole) : () => node;
      return onAdd(whole, step.wraps ? "around" : where, next);
    }
    const fields = withTrials([...(step.fields ?? fieldsOf(step.start.type, desk.known)), ...(stops ? [GOES_ON] : [])], desk);
    const title = step.title ?? wordFor(step.start.type);
    return html`<${ValueDialog} action="Add" ...${{ title, fields, onClose }} draft="${desk.draft}:${title}" start=${step.start} onSubmit=${add} />`;
  }
  const palette = (steps) => html`
    <div class="palette">
      ${steps.map(
        (each) => html`<button type="button" onClick=${() => setStep(each)}>
          <b>${each.title ?? wordFor(each.start.type)}</b><small>${each.hint ?? hintFor(each.start.type)}${each.wraps && `. Goes around ${called(target)}`}</small>
        </button>`,
      )}
    </div>
  `;
  return html`
    <${Dialog} title="Add a step" wide onClose=${onClose}>
      <div class="stack">
        <${Select} label="Where" value=${where} options=${places} onChange=${setWhere} />
        ${palette(STEPS)}<h3>Patterns</h3>${palette(PATTERNS)}
        <details><summary>More steps</summary>${palette(MORE_STEPS)}</details>
      </div>
    <//>
  `;
}

/** `groups` are `{node, path}`. */
export function MoveStep({ groups, onMove, onClose }) {
  return html`
    <${FormDialog} title="Move this step" action="Move" onSubmit=${({ group }) => onMove(groups[group].path)} onClose=${onClose}>
      <${Field} label="To the end of">
        <select name="group" aria-label="To the end of" required>
          ${groups.map(({ node, path }, index) => html`<option value=${index}>${"· ".repeat(path.length / 2)}${called(node)}, with ${node.nodes?.length ?? 0} in it</option>`)}
        </select>
      <//>
    <//>
  `;
}
