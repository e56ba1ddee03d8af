// The search box and the lists that narrow a tab of People.
import { html, useState } from "../../vendor/preact.js";
import { matches } from "../format.js";
import { Select } from "../ui/forms.js";
import { Search } from "../ui/pieces.js";
import { circleOf } from "./scopes.js";

const PRIVATE = "private";

export const circleOptions = (cast) => [["", "No circle"], ...cast.circles.map((name) => [name, name])];

/** Gives `[controls, keeps]`. `keeps(row, ...texts)` looks at the row's `character` and, if `scoped`, its `scope`. */
export function useFilters(cast, { scoped, more } = {}) {
  const [{ search = "", character = "", group = "", place = "" }, setAll] = useState({});
  const set = (name) => (value) => setAll((all) => ({ ...all, [name]: value }));
  const members = cast.groups.find((each) => each.name === group)?.members;
  const places = [["", "Anywhere"], ...circleOptions(cast).map(([name, text]) => [`circle:${name}`, text]), [PRIVATE, "In private"]];
  const controls = html`
    <div class="search" role="search">
      <${Select} label="Character" value=${character} options=${[["", "Everyone"], ...cast.characters.map(({ id }) => [id, cast.characterName(id)])]} onChange=${set("character")} />
      ${cast.groups.length > 0 && html`<${Select} label="Group" value=${group} options=${[["", "Any"], ...cast.groups.map(({ name }) => [name, name])]} onChange=${set("group")} />`}
      ${scoped && html`<${Select} label="Circle" value=${place} options=${places} onChange=${set("place")} />`}${more}
      <div class="field"><${Search} label="Search" value=${search} onChange=${set("search")} /></div>
    </div>
  `;
  const keeps = (row, ...texts) =>
    (!character || row.character === character) &&
    (!members || members.includes(row.character)) &&
    (!place || (place === PRIVATE ? circleOf(row.scope) === undefined : row.scope === place)) &&
    matches(search, row.character && cast.characterName(row.character), row.player && cast.playerName(row.player), row.player, ...texts);
  return [controls, keeps];
}
