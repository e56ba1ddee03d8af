// The diagram beside a tree's text, in which the tree is built, with what the rehearsals cover.
import { html, useEffect, useRef } from "../../vendor/preact.js";
import { counted } from "../format.js";
import { useAction } from "../hooks.js";
import { go, link } from "../route.js";
import { Diagram } from "../tree/diagram.js";
import { Select } from "../ui/forms.js";
import { Meter, Quiet } from "../ui/pieces.js";
import { Empty, Loading } from "../ui/states.js";
import { same } from "../values.js";
import { assignScenario } from "./persona.js";
import { StepTools, useSteps } from "./step-tools.js";

const notAfter = (a, b) => a[0] < b[0] || (a[0] === b[0] && a[1] <= b[1]);

export function TreePane({ project, seat, doc, run, cursor, wanted, onMark, onReveal }) {
  const { review } = doc;
  const nodes = review?.tree?.nodes;
  const steps = useSteps(project, seat, doc);
  const own = (node) => node.file === doc.path;
  const pathOf = (node) => node.at.slice(nodes[0].at.length);
  const at = (place) => nodes.findLastIndex((node) => own(node) && node.span && notAfter(node.span[0], place) && node.span[1][0] >= place[0]);

  function select(node) {
    // A step of another file stands for the one that includes it.
    if (!own(node)) return select(nodes.slice(0, nodes.indexOf(node)).findLast(own));
    steps.select(pathOf(node));
    if (node.span) onMark(node.span);
  }
  const shown = useRef();
  useEffect(() => {
    const node = wanted !== shown.current && nodes?.find((each) => each.id === wanted && own(each));
    if (!node) return;
    shown.current = wanted;
    select(node);
  }, [wanted, nodes]);
  useEffect(() => void (cursor && nodes?.[at(cursor)] && steps.select(pathOf(nodes[at(cursor)]))), [cursor]);

  if (!review) return html`<${Loading} />`;
  if (!nodes) {
    return html`<${Empty} icon="tree" title="No tree to draw yet">
      ${doc.text.replace(/#.*/g, "").trim()
        ? html`<p>It appears once the text can be read.</p>`
        : html`<button class="button primary" onClick=${() => doc.edit(`${doc.text.replace(/[^\n]$/, "$&\n")}type: sequence\nnodes: []\n`)}>Begin a tree</button>`}
    <//>`;
  }

  const levels = new Map(
    review.problems.filter(({ level, line }) => line && level !== "note").reverse().map(({ level, line }) => [at([line, Infinity]), level]),
  );
  const covered = new Set(run?.coverage.flatMap((each) => each.visited));
  const reached = nodes.filter((node) => covered.has(node.id)).length;
  const selected = Math.max(0, nodes.findIndex((node) => own(node) && same(pathOf(node), steps.path)));
  const open = (node) => (own(node) ? (select(node), review.stale || steps.change()) : go("write", { path: node.file, node: node.id }));
  function onKeyDown(event) {
    const keys = event.altKey ? { ArrowUp: steps.up, ArrowDown: steps.down } : { Delete: steps.remove, "+": steps.add };
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || review.stale) return;
    event.preventDefault();
    keys[event.key]();
  }

  return html`
    <div class="coverage">
      ${doc.dirty
        ? html`<span>${review.stale ? "This is the last tree that could be drawn." : "Save to play it, and to see what the rehearsals cover."}</span>`
        : reached > 0
          ? html`<${Meter} share=${reached / nodes.length} label="Coverage" /><a href=${link("write", { show: "rehearsals" })}>Rehearsals reach ${reached} of ${counted(nodes.length, "node")}</a>`
          : html`<span>${run && "No rehearsal plays this tree yet. Save one from Play."}</span>`}
      <span class="grow" />
      <${Players} project=${project} path=${doc.path} />
    </div>
    <${StepTools} steps=${steps} node=${nodes[selected]} disabled=${review.stale} onReveal=${onReveal} />
    ${doc.part === "tree" && html`<${Quiet}>A card holds its tree as JSON, which has no # comments. Give a step a note instead.<//>`}
    <div class=${review.stale ? "stale" : ""} onKeyDown=${onKeyDown}>
      <${Diagram} nodes=${nodes} covered=${!doc.dirty && reached > 0 ? covered : null} levels=${levels} selected=${selected} onSelect=${select} onOpen=${open} />
    </div>
    ${nodes.length === 1 && html`<${Quiet}>A scene is a list of steps that runs before each reply. Begin with “Add a step”.<//>`}
    ${steps.dialog}
  `;
}

function Players({ project, path }) {
  const [assign] = useAction((id) => assignScenario(project, id, path));
  const players = project.characters.filter((each) => each.scenario === path).map((each) => each.name);
  if (players.length) return html`<span>Played by ${players.join(", ")}</span>`;
  if (!project.folder || !project.characters.length) return html`<span>No character has this as its tree</span>`;
  return html`<${Select} label="Played by" value="" options=${[["", "Nobody yet"], ...project.characters.map(({ id, name }) => [id, name])]} onChange=${assign} />`;
}
