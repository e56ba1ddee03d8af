// Checks: played turns that are played again on the real model, to see that the character follows its direction.
import { html } from "../../vendor/preact.js";
import { api } from "../api.js";
import { baseName, counted, fileStem } from "../format.js";
import { useAction, useEvery, useLoad } from "../hooks.js";
import { link } from "../route.js";
import { projectKey } from "../seat.js";
import { listed } from "../ui/fields.js";
import { useDialog } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Meter, Quiet, Speech } from "../ui/pieces.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { ValueDialog } from "../ui/value-dialog.js";
import { valueAt } from "../values.js";
import { BrowseButton } from "./browse-button.js";

const RUN = "authoring/checks/run";
const EXPECTED = [
  { label: "The reply mentions", at: ["expect", "mentions"], kind: "lines", hint: "One thing on each line. Where any of several words will do, put commas between them: coin, toll, pay." },
  { label: "It never mentions", at: ["expect", "never_mentions"], kind: "lines" },
  { label: "The judge says yes to", at: ["expect", "judged"], kind: "lines", hint: "Questions about the reply, such as: Did {{char}} apologise? A small judge misses what is only hinted." },
];

/** From Play. `directions` are what the character was told for this reply. */
export function KeepCheck({ project, seat, reply, directions, onClose }) {
  async function keep({ name, expect }) {
    if (!expect) throw new Error("Fill in at least one of the three, or the check could never fail.");
    const { world, conversation } = seat;
    const { path } = await api.post("authoring/checks", { path: `checks/${fileStem(name)}.yaml`, world, conversation, reply: reply.id, expect });
    await project.reload();
    toast(`Saved as ${path}. Write can play it again.`);
  }
  const intro = html`${directions.length ? `The direction was: ${directions.join(" ")}` : "This reply had no direction."} Say what any good reply would do.`;
  const fields = [{ label: "Name", at: ["name"], required: true, maxlength: 60, placeholder: "Asks for the toll" }, ...EXPECTED];
  return html`<${ValueDialog} title="Keep as a check" action="Keep" ...${{ intro, fields, onClose }} draft=${reply.id} start=${{}} onSubmit=${keep} />`;
}

export function Checks({ project, onBrowse }) {
  return html`
    <header class="desk-head"><${BrowseButton} onClick=${onBrowse} /><h1>Checks</h1></header>
    <div class="page"><div class="page-body">
      ${project.files.some((file) => file.kind === "check")
        ? html`<${Run} />`
        : html`<${Empty} icon="ok" title="No checks yet">
            <p>A check plays one turn again on your model, and tells you whether the character followed its direction.</p>
            <a class="button primary" href=${link("play")}>Play, then keep a reply as a check</a>
          <//>`}
    </div></div>
  `;
}

export function CheckPane({ project, doc }) {
  const [dialog, show] = useDialog();
  const data = doc.review?.data;
  const top = data?.scenes ? ["scenes"] : [];
  const many = data?.scenes ?? data;
  const scenes = Array.isArray(many) ? many.map((scene, index) => [scene, [...top, index]]) : many ? [[many, top]] : [];
  const fields = [
    { label: "The player says", at: ["say"], kind: "long", required: true },
    { label: "The direction", at: ["direction"], kind: "lines", hint: "With none, the character's own tree runs." },
    ...EXPECTED,
  ];
  const change = (start, at) =>
    show(ValueDialog, { title: "Change the check", start, fields, draft: projectKey(project, "check"), onSubmit: (value) => doc.rewrite(() => ({ changes: [{ at, value }] })) });
  const facts = (scene) => fields.map(({ label, at }) => [label, listed(valueAt(scene, at))]).filter(([, lines]) => lines.length);
  return html`
    ${scenes.map(
      ([scene, at]) => html`
        <article class="card">
          <dl class="facts">${facts(scene).map(([label, lines]) => html`<dt>${label}</dt><dd>${lines.join("\n")}</dd>`)}</dl>
          <footer><button onClick=${() => change(scene, at)}>Change</button></footer>
        </article>
      `,
    )}
    ${doc.dirty ? html`<${Quiet}>Save, and then play it.<//>` : html`<${Run} key=${doc.disk.digest} path=${doc.path} />`}${dialog}
  `;
}

/** The server plays them, so they go on while the page is elsewhere. */
function Run({ path }) {
  const run = useLoad(() => api.get(RUN), []);
  useEvery(1, run.reload);
  const [start, starting] = useAction(async () => (await api.post(RUN, undefined, { path }), run.reload()));
  const [stop] = useAction(async () => (await api.delete(RUN), run.reload()));
  const body = ({ total, results, running, outdated, error }) => {
    const mine = results.filter((each) => !path || each.file === path);
    const failed = mine.filter((each) => each.faults.length).length;
    return html`
      <div class="stack">
        <div class="row">
          <button class="button ${running ? "" : "primary"}" onClick=${running ? stop : start} aria-disabled=${starting}>
            <${Icon} name=${running ? "stop" : "run"} />${running ? "Stop" : path ? "Play it on the model" : "Play them on the model"}
          </button>
          ${running && html`<${Meter} share=${results.length / total} label="Progress" />`}
          <span role="status">${running ? `${results.length} of ${counted(total, "check")} played` : mine.length > 0 && `${mine.length - failed} passed, ${failed} failed${results.length < total ? `, ${total - results.length} not played` : ""}`}</span>
        </div>
        ${error && html`<${Notice} level="error" text=${error} />`}
        ${outdated && mine.length > 0 && html`<${Notice} level="warning" text="The project has changed since these were played. Play them again." />`}
        ${!mine.length && html`<${Quiet}>Each takes as long as a reply does. A model answers differently each time, so play a doubtful one more than once.<//>`}
        <div>${mine.map((each) => html`<${Checked} ...${each} outdated=${outdated} />`)}</div>
      </div>
    `;
  };
  return html`<${Loaded} from=${run}>${body}<//>`;
}

function Checked({ file, say, reply, faults, outdated }) {
  return html`
    <article class="played">
      <header>
        <span class="tag ${outdated ? "" : faults.length ? "error" : "ok"}">${faults.length ? "Failed" : "Passed"}${outdated && " then"}</span>
        <a href=${link("write", { path: file })}>${baseName(file)}</a><span class="quiet">${say}</span>
      </header>
      ${reply && html`<${Speech} text=${reply} />`}
      ${faults.length > 0 && html`<p>${reply === null ? faults.join(" ") : `It ${faults.join("; ")}.`}</p>`}
    </article>
  `;
}
