// Running the rehearsals, and what came of them.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { counted, percent } from "../format.js";
import { useAction, useLoad } from "../hooks.js";
import { link } from "../route.js";
import { RunDiagram } from "../tree/diagram.js";
import { Icon } from "../ui/icons.js";
import { Meter, Quiet, Section } from "../ui/pieces.js";
import { Empty, Failed, Loaded, Notice } from "../ui/states.js";
import { BrowseButton } from "./browse-button.js";
import { MarkedLines } from "./difference.js";

/** The `quick` run has the judge's answers from this one, so it is run again to agree. */
const runAll = (quick) => api.post("authoring/rehearsals/run").finally(quick.reload);

export function Rehearsals({ run: quick, onBrowse }) {
  const [round, setRound] = useState(0);
  const run = useLoad(() => runAll(quick), [round]);
  return html`
    <header class="desk-head">
      <${BrowseButton} onClick=${onBrowse} /><h1>Rehearsals</h1><span class="grow" />
      <button class="button primary" onClick=${() => setRound(round + 1)}><${Icon} name="run" />Run again</button>
    </header>
    <div class="page"><div class="page-body"><${Loaded} from=${run}>${(data) => html`<${Results} ...${data} />`}<//></div></div>
  `;
}

function Results({ rehearsals, coverage }) {
  const failed = rehearsals.filter((each) => each.failures.length).length;
  return html`
    ${rehearsals.length
      ? html`<${Section} title=${`${rehearsals.length - failed} passed, ${failed} failed`}>${rehearsals.map((each) => html`<${Played} ...${each} />`)}<//>`
      : html`<${Empty} icon="record" title="No rehearsals yet">
          <p>A rehearsal plays a conversation through the tree again, with no model, and tells you when an edit changes the story.</p>
          <a class="button primary" href=${link("play")}>Play one, then save it</a>
        <//>`}
    <${Section} title="Coverage">
      ${coverage.map(
        ({ file, name, nodes, visited }) => html`
          <div class="gauge">
            <a href=${link("write", { path: file, node: "root" })}>${name}</a>
            <${Meter} share=${visited.length / nodes} label=${`Coverage of ${name}`} /><span>${visited.length} of ${counted(nodes, "node")}, ${percent(visited.length / nodes)}</span>
          </div>
        `,
      )}
    <//>
  `;
}

/** Beside a rehearsal's text. `run` asked no model, so a turn that needs the judge fails until Run is pressed. */
export function RehearsalPane({ doc, run }) {
  const [play, busy] = useAction(() => runAll(run));
  if (run.error) return html`<${Failed} error=${run.error} retry=${run.reload} />`;
  const results = (data) => data.rehearsals.filter((each) => each.file === doc.path);
  return html`
    <div class="stack">
      <div class="row">
        <${Quiet}>${doc.dirty ? "These are the results of the saved file." : "It is played again after each save."}<//><span class="grow" />
        <button class="button" disabled=${busy} onClick=${play}><${Icon} name="run" />Run with the judge</button>
      </div>
      <${Loaded} from=${run}>${(data) => results(data).map((each) => html`<${Played} ...${each} />`)}<//>
    </div>
  `;
}

function Played({ file, id, turns, failures, warnings }) {
  // Later turns often differ only because an earlier one did, so one path is enough to look at.
  const drawn = failures.find((failure) => failure.path.length);
  return html`
    <article class="played">
      <header>
        <span class="tag ${failures.length ? "error" : "ok"}">${failures.length ? "Failed" : "Passed"}</span>
        <a href=${link("write", { path: file })}>${id}</a><span class="quiet">${counted(turns, "turn")}</span>
      </header>
      ${failures.map(
        (failure) => html`
          <p>${failure.message}${failure.details.length > 0 && " (- expected, + found)"}</p>
          ${failure.details.length > 0 && html`<${MarkedLines} lines=${failure.details} />`}
          ${failure === drawn && html`<details><summary>The path that this turn took</summary><${RunDiagram} path=${failure.path} /></details>`}
        `,
      )}
      ${warnings.map((text) => html`<${Notice} level="warning" text=${text} />`)}
    </article>
  `;
}
