// What lies behind the newest reply. While a turn is under way, it follows the turn's stages.
import { html, useEffect, useState } from "../../vendor/preact.js";
import { api, conversationPath, messagePath, worldPath } from "../api.js";
import { actionText } from "../format.js";
import { useEvery, useLoad } from "../hooks.js";
import { go, link } from "../route.js";
import { RunDiagram } from "../tree/diagram.js";
import { Questions } from "../tree/questions.js";
import { TryQuestion } from "../tree/try-question.js";
import { Field } from "../ui/forms.js";
import { Meter, Quiet, Section } from "../ui/pieces.js";
import { Loaded, Notice } from "../ui/states.js";
import { StateEditor } from "./state.js";

export function Backstage({ project, seat, talk }) {
  const { character, world } = seat;
  const pair = { character: character.id, player: seat.player.id };
  const messages = talk.messages.data;
  const tree = useLoad(() => api.get(`authoring/characters/${encodeURIComponent(character.id)}/tree`, { world }), []);
  const state = useLoad(() => api.get(`${conversationPath(seat)}/state`, pair), []);
  const feeling = useLoad(async () => {
    const all = await api.list(`${worldPath(world)}/relationships`, { character: character.id });
    return all.find((each) => each.player === pair.player) ?? null;
  }, []);
  const stored = useLoad(async () => {
    const traceOf = (message) => message && api.get(`${messagePath(seat, message.id)}/trace`).catch(() => null);
    // A silence is traced under the message that met it.
    const answered = messages?.findLast((message) => message.kind === "character" || messages.branches.silent.includes(message.id));
    const exchange = messages?.slice(Math.max(0, messages.indexOf(answered) - 1)) ?? [];
    const edited = exchange.some((message) => messages.branches.edited.includes(message.id));
    return { trace: await traceOf(answered), earlier: answered !== messages?.at(-1), edited };
  }, []);
  useEffect(() => void [tree, state, feeling, stored].map((each) => each.reload()), [messages]);
  // A message is rated in the background, some time after its reply.
  useEvery(2, feeling.reload);

  const [trace, stages] = [stored.data?.trace, talk.underway?.stages];
  const run = stages?.scenario ?? trace?.scenario;
  const earlier = run && !stages?.scenario && (stages || stored.data.earlier);
  const thought = stages?.thought ?? trace?.mind?.find((each) => each.stage === "thought");
  const sentiment = feeling.data?.value ?? trace?.sentiment;
  const actions = (!stages && messages?.at(-1)?.actions) || [];
  const open = (node) => project.files.some((file) => file.path === node.file) && go("write", { path: node.file, node: node.id });

  return html`
    <aside class="backstage" aria-label="Backstage">
      <dl class="vitals">
        <div>
          <dt>Sentiment</dt>
          <dd>${sentiment == null ? html`<span class="quiet">Just met</span>` : html`<b>${sentiment.toFixed(2)}</b><${Meter} share=${sentiment} label="Sentiment" />`}</dd>
        </div>
        <div>
          <dt>Emotion</dt>
          <dd>${thought ? html`<b title=${thought.reason}>${thought.emotion}</b>` : html`<span class="quiet" title='Set mind = "deep" for the character in greenroom.toml.'>${trace ? "Needs the deep mind" : "None yet"}</span>`}</dd>
        </div>
        <div>
          <dt>Actions</dt>
          <dd>${actions.length ? actions.map((action) => html`<span class="tag action">${actionText(action)}</span>`) : html`<span class="quiet">None</span>`}</dd>
        </div>
      </dl>
      <${Loaded} from=${tree}>
        ${(outline) =>
          outline
            ? html`
                <div class="backstage-pair">
                  <${Section} title="Questions"><${Questions} run=${run} /><${OwnQuestion} seat=${seat} chat=${messages} /><//>
                  <${Loaded} from=${state}>${(data) => html`<${StateEditor} seat=${seat} vars=${run?.vars ?? data.vars} state=${data.state} answers=${outline.nodes.map((node) => node.keeps)} onChanged=${state.reload} />`}<//>
                </div>
                <${Section} title=${earlier ? "The last reply's path" : "This turn's path"} aside=${html`<a href=${link("write", { path: character.scenario, node: "root" })}>Edit the tree</a>`}>
                  ${!run && html`<${Quiet}>The tree runs before each reply. Say something, and its path lights up.<//>`}
                  ${run && !stages && stored.data.edited && html`<${Notice} level="warning" text="A message was edited since. This is the path from before the edit." />`}
                  ${run?.skipped && html`<${Quiet}>The tree sat this turn out, as its frequency says.<//>`}
                  <${RunDiagram} tree=${outline} path=${run?.path} onSelect=${open} />
                <//>
                ${run?.block && html`<${Section} title="Stage notes for the model"><pre class="text">${run.block}</pre><//>`}
              `
            : html`<${Section} title="No scenario">
                <${Quiet}>${character.name} improvises. To add a plot, make a scenario with New in <a href=${link("write", { path: character.file })}>Write</a>, and say who plays it.<//>
              <//>`}
      <//>
    </aside>
  `;
}

function OwnQuestion({ seat, chat }) {
  const [question, setQuestion] = useState("");
  return html`
    <details>
      <summary>Try a question</summary>
      <div class="stack">
        <${Field} label="Question"><input dir="auto" placeholder="Did {{user}} pay?" value=${question} onInput=${({ target }) => setQuestion(target.value)} /><//>
        <${TryQuestion} ...${{ seat, question, chat }} character=${seat.character.id} />
      </div>
    </details>
  `;
}
