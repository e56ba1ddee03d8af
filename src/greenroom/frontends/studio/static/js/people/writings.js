// What characters write for themselves.
import { html, useState } from "../../vendor/preact.js";
import { api, worldPath } from "../api.js";
import { moment } from "../format.js";
import { useLoad } from "../hooks.js";
import { Quiet } from "../ui/pieces.js";
import { Empty, Loaded } from "../ui/states.js";
import { useFilters } from "./filters.js";
import { scopeText } from "./scopes.js";

const PAGE = 40;

export function Journal({ world, cast }) {
  const entry = ({ character, scope, title, text, reflection, at }) => html`
    <article class="card writing">
      <span class="quiet">${cast.characterName(character)} · ${scopeText(scope, cast)} · ${moment(at)}</span>
      <h3>${title}</h3>
      <p class="prose">${text}</p>
      ${reflection.emotion && html`<${Quiet}><span class="tag">${reflection.emotion}</span> ${reflection.inner_thought}<//>`}
    </article>
  `;
  const empty = html`<${Empty} icon="write" title="The journal is blank">
    <p>A character writes an entry every so many messages. <code>every</code> under <code>[journal]</code> in greenroom.toml says how many.</p>
  <//>`;
  return html`<${Shelf} path="${worldPath(world)}/journal" cast=${cast} draw=${entry} empty=${empty} />`;
}

export function Notepads({ world, cast }) {
  const notepad = ({ character, player, scope, text, at }) => html`
    <article class="card writing">
      <span class="quiet">${scopeText(scope, cast)} · ${moment(at)}</span>
      <h3>${cast.characterName(character)} on ${cast.playerName(player)}</h3>
      <p class="prose">${text}</p>
    </article>
  `;
  const empty = html`<${Empty} icon="write" title="No notes yet">
    <p>A character keeps a short notepad on each player. <code>every</code> under <code>[notepad]</code> in greenroom.toml says how often it is rewritten.</p>
  <//>`;
  return html`<${Shelf} path="${worldPath(world)}/notepads" cast=${cast} draw=${notepad} empty=${empty} />`;
}

/** The newest first. */
function Shelf({ path, cast, draw, empty }) {
  const all = useLoad(() => api.list(path), [path]);
  const [shown, setShown] = useState(PAGE);
  const [filters, keeps] = useFilters(cast, { scoped: true });
  const body = (items) => html`
    ${filters}${!items.length && html`<${Quiet}>Nothing matches.<//>`}
    <div class="writings">${items.slice(-shown).reverse().map(draw)}</div>
    ${items.length > shown && html`<button class="button earlier" onClick=${() => setShown(shown + PAGE)}>Show more</button>`}
  `;
  return html`<${Loaded} from=${all}>${(items) => (items.length ? body(items.filter((each) => keeps(each, each.title, each.text))) : empty)}<//>`;
}
