// Models: what each role uses, whether it answers, the queues and the tokens.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { counted, number, sentence } from "../format.js";
import { useEvent, useEvery, useLoad, useTrial } from "../hooks.js";
import { useDialog } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Meter, Quiet, Section } from "../ui/pieces.js";
import { Failed, Loaded, Loading, Notice } from "../ui/states.js";
import { ChooseModel } from "./choose.js";
import { Report } from "./report.js";

const FRESH_MS = 60_000;
const JOBS = {
  reply: "Speaks for the character",
  decide: "Chooses its actions",
  judge: "Answers the tree's questions",
  sentiment: "Rates each message",
  thought: "Deep mind: feels and thinks",
  theory: "Deep mind: reads the player",
  reflect: "Deep mind: reviews the draft",
  journal: "Writes the journal",
  notepad: "Keeps notes on each player",
};

export function Models({ project }) {
  const models = useLoad(() => api.get("authoring/models"), []);
  const [dialog, show] = useDialog();
  const [saves, setSaves] = useState(0);
  const trial = useTrial(() => api.post("authoring/models/try"), [models.data?.roles, models.data?.problem, saves]);
  // A model may have been stopped while the author was in another window.
  const [awayAt, setAwayAt] = useState(0);
  useEvent("blur", () => setAwayAt(new Date()));
  useEvery(3, models.reload);
  const old = trial.at < awayAt || Date.now() - trial.at > FRESH_MS;
  const choose = () => show(ChooseModel, { keys: models.data.keys, onSaved: () => (setSaves(saves + 1), models.reload()) });
  const buttons = html`
    <span class="row">
      <button class="button" aria-disabled=${trial.busy} onClick=${() => trial.busy || trial.run()}><${Icon} name="run" />Try the models</button>
      <button class="button primary" disabled=${!project.folder} onClick=${choose}>Choose a model</button>
    </span>
  `;

  const body = ({ roles, usage, queues, jobs, problem }) => html`
    ${models.error?.status > 0 && html`<${Failed} error=${models.error} retry=${models.reload} />`}
    ${problem && html`<${Notice} level="error" text=${problem} />`}
    <div class="columns">
      <${Section} title="Models" aside=${buttons}>
        ${trial.error && !problem && html`<${Notice} level="error" text=${trial.error.message} />`}
        ${(trial.data?.items ?? untried(roles)).map((report) => html`<${Report} ...${report} at=${trial.at} old=${old} />`)}
        ${trial.busy
          ? html`<${Loading} label="Calling each model. A built-in one may have to be downloaded first." />`
          : !trial.data && html`<${Quiet}>Trying makes a few small calls to each model, and says what works and what to change.<//>`}
      <//>
      <${Section} title="Queues"><${Queues} queues=${queues} jobs=${jobs} /><//>
    </div>
    <${Section} title="Roles" aside=${html`<span class="quiet">Set under <code>[models]</code> in greenroom.toml. Counts are since the project began.</span>`}>
      <table class="table roles">
        <thead><tr><th>Role</th><th>Model</th>${["Calls", "Tokens in", "Cached", "Tokens out"].map((name) => html`<th class="figure">${name}</th>`)}</tr></thead>
        <tbody>${Object.keys(JOBS).map((role) => html`<${Role} role=${role} uses=${roles.filter((each) => each.role === role)} used=${usage[role]} />`)}</tbody>
      </table>
    <//>
  `;
  return html`<div class="page"><div class="page-body"><${Loaded} from=${models}>${body}<//></div></div>${dialog}`;
}

function Role({ role, uses, used }) {
  const counts = { calls: "calls", input_tokens: "in", cached_tokens: "cached", output_tokens: "out" };
  return html`
    <tr>
      <th scope="row">${sentence(role)}<small>${JOBS[role]}</small></th>
      <td>${uses.map(({ character, models }) => html`<div><code>${models.join(", then ")}</code>${character && html` <small>for ${character}</small>`}</div>`)}</td>
      ${Object.entries(counts).map(([name, unit]) => html`<td class="figure ${used?.[name] ? "" : "quiet"}" data-unit=${unit}>${number(used?.[name] ?? 0)}</td>`)}
    </tr>
  `;
}

function untried(roles) {
  const users = (model) => [...new Set(roles.filter((each) => each.models.includes(model)).map((each) => each.role))];
  return [...new Set(roles.flatMap((each) => each.models))].map((model) => ({ model, uses: users(model) }));
}

function Queues({ queues, jobs }) {
  return html`
    ${Object.entries(queues).map(
      ([name, { workers, running, waiting, background }]) => html`
        <div class="card gauge"><code>${name}</code><${Meter} share=${running / workers} label=${`Load of ${name}`} /><span>${running} of ${workers} busy, ${waiting + background} waiting</span></div>
      `,
    )}
    ${!Object.keys(queues).length && html`<${Quiet}>No provider has been called since the server started.<//>`}
    <${Quiet}>In the background: ${counted(jobs.pending, "job")} to do, ${number(jobs.failed)} failed.<//>
    ${jobs.errors.map((text) => html`<${Notice} level="warning" text=${text} />`)}
  `;
}
