// One reply's trace.
import { html } from "../../vendor/preact.js";
import { api, messagePath } from "../api.js";
import { actionText, counted, duration, number, sentence, shown } from "../format.js";
import { useLoad } from "../hooks.js";
import { RunDiagram } from "../tree/diagram.js";
import { Quiet, Section, Speech } from "../ui/pieces.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Prompts } from "./prompts.js";
import { Recalled } from "./recalled.js";
import { Waterfall } from "./waterfall.js";

const STAGES = { thought: "Thought", theory: "Theory of mind", draft: "Draft", reflect: "Reflection" };

export function Explanation({ place, reply, cue, edited, missing }) {
  const trace = useLoad(
    () => api.get(`${messagePath(place, reply.id)}/trace`).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
    [],
  );
  const untraced = html`<${Empty} icon="why" title="No trace"><p>Greetings, authored lines and imported messages have none, since no model wrote them here. Nor do replies loaded from a save.</p><//>`;
  return html`
    <div class="page-body">
      ${missing && html`<${Notice} level="note" text="The reply that you chose has been swiped away or deleted. This is the newest one." />`}
      ${edited.includes(reply.id) && html`<${Notice} level="warning" text="This reply was edited. What follows explains it as the model wrote it." />`}
      ${edited.includes(cue?.id) && html`<${Notice} level="warning" text="The message before this reply was edited. The reply may answer its earlier words." />`}
      <blockquote class="exchange">
        ${cue && html`<div class="cue"><b>${cue.speaker}</b><${Speech} text=${cue.text} /></div>`}
        <div><b>${reply.speaker}</b><${Speech} text=${reply.text} /></div>
      </blockquote>
      <${Loaded} from=${trace}>${(data) => (data ? html`<${Trace} trace=${data} />` : untraced)}<//>
    </div>
  `;
}

function Trace({ trace }) {
  const { calls, scenario, mind } = trace;
  const total = (name) => number(calls.reduce((sum, call) => sum + call[name], 0));
  const sums = `${duration(trace.ms)} · ${counted(calls.length, "call")} · ${total("input_tokens")} tokens in, ${total("output_tokens")} out`;
  return html`
    ${trace.warnings.map((text) => html`<${Notice} level="warning" text=${text} />`)}
    <${Section} title="Time and tokens" aside=${html`<span class="quiet">${sums}</span>`}><${Waterfall} trace=${trace} /><//>
    <div class="columns">
      <${Recalled} trace=${trace} />
      <${Section} title="Mind">
        ${mind ? mind.map((stage) => html`<${MindStage} ...${stage} />`) : html`<${Quiet}>One call wrote this reply. With <code>mind = "deep"</code>, a character also thinks and reflects.<//>`}
      <//>
    </div>
    ${scenario &&
    html`<${Section} title="Scenario" aside=${scenario.reused && html`<span class="quiet">Reused from the first reply to this message</span>`}>
      ${scenario.path ? html`<${RunDiagram} path=${scenario.path} />` : html`<${Quiet}>The tree sat this turn out, as its frequency says.<//>`}
    <//>`}
    ${trace.actions && html`<${Actions} ...${trace.actions} lookups=${trace.lookups} />`}
    <${Section} title="Prompts"><${Prompts} calls=${calls} /><//>
  `;
}

function MindStage({ stage, ...fields }) {
  const said = Object.entries(fields).filter(([, value]) => value?.length);
  return html`
    <article class="card">
      <h3>${STAGES[stage] ?? stage}</h3>
      <dl class="facts">
        ${said.map(([name, value]) => html`<dt>${sentence(name.replace("_", " "))}</dt><dd>${[value].flat().map(shown).join(", ")}</dd>`)}
      </dl>
    </article>
  `;
}

function Actions({ offered, withheld, performed, dropped, lookups = [] }) {
  const rows = {
    Offered: offered,
    Withheld: Object.entries(withheld).map(([name, reason]) => `${name}: ${reason}`),
    "Looked up": lookups.map((each) => `${actionText(each.query)}: ${each.answer ?? each.error}`),
    Performed: performed.map(actionText),
    Dropped: dropped.map((drop) => drop.reason),
  };
  const filled = Object.entries(rows).filter(([, lines]) => lines.length);
  return filled.length > 0 && html`
    <${Section} title="Actions">
      <dl class="facts">${filled.map(([name, lines]) => html`<dt>${name}</dt><dd>${lines.join("\n")}</dd>`)}</dl>
    <//>
  `;
}
