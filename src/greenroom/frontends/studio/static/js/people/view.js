// People and memory: how each character feels about each player, and what it remembers.
import { html } from "../../vendor/preact.js";
import { api, worldPath } from "../api.js";
import { toldApart } from "../format.js";
import { useLoad } from "../hooks.js";
import { go } from "../route.js";
import { Switch } from "../ui/forms.js";
import { Loaded } from "../ui/states.js";
import { WorldSelect } from "../ui/world-select.js";
import { Memories } from "./memories.js";
import { Relationships } from "./relationships.js";
import { Rumours } from "./rumours.js";
import { Journal, Notepads } from "./writings.js";

const TABS = {
  relationships: ["Relationships", Relationships],
  memories: ["Memories", Memories],
  rumours: ["Rumours", Rumours],
  journal: ["Journal", Journal],
  notepads: ["Notepads", Notepads],
};

export function People({ seat, params }) {
  const world = params.world ?? seat.world;
  const tab = Object.hasOwn(TABS, params.tab) ? params.tab : "relationships";
  // For each tab afresh, since players come while the view is open.
  const everyone = useLoad(async () => {
    const lists = ["characters", "players", "groups", ...(tab === "memories" ? ["relationships"] : [])];
    const asked = [api.list("authoring/circles", { world }), ...lists.map((name) => api.list(`${worldPath(world)}/${name}`))];
    const [circles, characters, players, groups, relationships] = await Promise.all(asked);
    const nameIn = (people, names = toldApart(people)) => (id) => names.get(id) ?? id;
    return { circles, characters, players, groups, relationships, characterName: nameIn(characters), playerName: nameIn(players) };
  }, [world, tab]);
  return html`
    <div class="people">
      <div class="toolbar">
        <${WorldSelect} value=${world} onChange=${(name) => go("people", { world: name, tab })} />
        <${Switch} label="Show" value=${tab} options=${Object.entries(TABS).map(([id, [title]]) => [id, title])} onChange=${(id) => go("people", { world, tab: id })} />
      </div>
      <div class="page">
        <div class="page-body">
          <${Loaded} from=${everyone}>${(cast) => html`<${TABS[tab][1]} key=${world} ...${{ seat, world, cast }} onForgotten=${everyone.reload} />`}<//>
        </div>
      </div>
    </div>
  `;
}
