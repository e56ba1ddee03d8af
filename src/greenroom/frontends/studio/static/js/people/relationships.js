// The table of relationships, and the story of the one that is chosen.
import { html, useState } from "../../vendor/preact.js";
import { api, worldPath } from "../api.js";
import { counted, toldApart } from "../format.js";
import { useEvery, useLoad } from "../hooks.js";
import { link } from "../route.js";
import { Field, FormDialog, Select, useDialog } from "../ui/forms.js";
import { Meter, Quiet, Section } from "../ui/pieces.js";
import { Empty, Loaded } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { useFilters } from "./filters.js";
import { Story } from "./story.js";

const MOST_ROWS = 100;
const FEELINGS = {
  "": ["Any", () => true],
  warm: ["Warm, from 0.6", (value) => value >= 0.6],
  neutral: ["In between", (value) => value > 0.4 && value < 0.6],
  cold: ["Cold, up to 0.4", (value) => value <= 0.4],
};

export function Relationships({ world, cast, onForgotten }) {
  // Someone who was only greeted or overheard has no relationship, and may still want to be forgotten.
  const all = useLoad(async () => {
    const [found, players] = await Promise.all(["relationships", "players"].map((name) => api.list(`${worldPath(world)}/${name}`)));
    const [met, names] = [new Set(found.map((row) => row.player)), toldApart(players)];
    const rows = [...found, ...players.filter(({ id }) => !met.has(id)).map(({ id }) => ({ player: id }))];
    return rows.map((row) => ({ ...row, player_name: names.get(row.player) ?? row.player_name }));
  }, []);
  const [feeling, setFeeling] = useState("");
  const more = html`<${Select} label="Feeling" value=${feeling} options=${Object.entries(FEELINGS).map(([id, [text]]) => [id, text])} onChange=${setFeeling} />`;
  const [filters, keeps] = useFilters(cast, { more });
  const [chosen, choose] = useState(null);
  useEvery(5, all.reload);

  const body = (found) => {
    if (!found.length) {
      return html`<${Empty} icon="people" title="Nobody has met yet">
        <p>Each message moves a character's feeling toward its player. Those feelings appear here, with the reason for every step.</p>
        <a class="button primary" href=${link("play")}>Go and play</a>
      <//>`;
    }
    const keyOf = (row) => JSON.stringify([row.character, row.player]);
    const rows = found.filter((row) => keeps(row, row.player_name) && FEELINGS[feeling][1](row.value));
    const pair = rows.find((row) => keyOf(row) === chosen) ?? rows[0];
    return html`
      ${filters}
      <div class="columns relationships">
        <${Section} title="Relationships">
          <table class="table choosable">
            <thead><tr><th>Player</th><th>Character</th><th>Sentiment</th></tr></thead>
            <tbody>
              ${rows.slice(0, MOST_ROWS).map(
                (row) => html`
                  <tr key=${keyOf(row)} class=${row === pair ? "chosen" : ""} onClick=${() => choose(keyOf(row))}>
                    <td><button aria-pressed=${row === pair}>${row.player_name}</button> ${!row.player_name.includes(row.player) && html`<small>${row.player}</small>`}</td>
                    <td>${row.character ? cast.characterName(row.character) : html`<span class="quiet">Nobody yet</span>`}</td>
                    <td>${row.character && html`<span class="row"><${Meter} share=${row.value} label="Sentiment" />${row.value.toFixed(2)}</span>`}</td>
                  </tr>
                `,
              )}
            </tbody>
          </table>
          ${!pair && html`<${Quiet}>Nobody matches.<//>`}
          ${rows.length > MOST_ROWS && html`<${Quiet}>${rows.length - MOST_ROWS} more. Search to find them.<//>`}
        <//>
        ${pair && html`<${Pair} key=${keyOf(pair)} world=${world} pair=${pair} name=${cast.characterName(pair.character)} onChanged=${() => Promise.all([all.reload(), onForgotten()])} />`}
      </div>
    `;
  };
  return html`<${Loaded} from=${all}>${body}<//>`;
}

function Pair({ world, pair, name, onChanged }) {
  const { character, player, player_name: playerName, value } = pair;
  const path = `${worldPath(world)}/relationships`;
  const steps = useLoad(() => (character ? api.list(`${path}/history`, { character, player }) : []), [value]);
  const [dialog, show] = useDialog();

  async function set(given) {
    await api.put(path, { character, player, value: Number(given.value) });
    await Promise.all([onChanged(), steps.reload()]);
  }
  async function forget() {
    const { messages } = await api.delete(`${worldPath(world)}/players/${encodeURIComponent(player)}`);
    toast(`${playerName} is forgotten: ${counted(messages, "message")} erased.`);
    await onChanged();
  }
  const setting = html`<${Field} label="Sentiment" hint="From 0, hostile, to 1, devoted. No rewind undoes this."><input name="value" type="number" min="0" max="1" step="any" required defaultValue=${value} /><//>`;
  const forgetting = html`<${Quiet}>This erases their messages, the replies to them, and every memory and feeling that came of either: for all the characters of this world, and in its saves. It cannot be undone.<//>`;
  const buttons = html`
    <span class="row">
      ${character && html`<button class="button" onClick=${() => show(FormDialog, { title: "Set the sentiment", action: "Set", onSubmit: set, children: setting })}>Set value</button>`}
      <button class="button" onClick=${() => show(FormDialog, { title: `Forget ${playerName}?`, action: "Forget for good", danger: true, onSubmit: forget, children: forgetting })}>Forget player</button>
    </span>
  `;
  return html`
    <${Section} title=${character ? `${name} toward ${playerName}` : playerName} aside=${buttons}>
      <${Loaded} from=${steps}>${(data) => (data.length ? html`<${Story} steps=${data} />` : html`<${Quiet}>${character ? "Every step has been rewound." : "No character has a feeling about them yet."}<//>`)}<//>${dialog}
    <//>
  `;
}
