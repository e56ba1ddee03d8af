// Who has heard what from whom.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { moment } from "../format.js";
import { useEvery, useLoad } from "../hooks.js";
import { link } from "../route.js";
import { Quiet } from "../ui/pieces.js";
import { Empty, Loaded } from "../ui/states.js";
import { useFilters } from "./filters.js";
import { scopeText } from "./scopes.js";

const PAGE = 40;

export function Rumours({ world, cast }) {
  const news = useLoad(() => api.list("authoring/news", { world }), []);
  useEvery(5, news.reload);
  const [filters, keeps] = useFilters(cast, { scoped: true });
  const [most, setMost] = useState(PAGE);

  const knower = ({ character, tellers }) => {
    const [teller, ...earlier] = tellers.toReversed().map(cast.characterName);
    const how = teller ? `heard it from ${teller}${earlier.map((name) => `, who had it from ${name}`).join("")}` : "was there";
    return html`<li><b>${cast.characterName(character)}</b> ${how}</li>`;
  };
  const card = (knowers, [{ deed, text, speaker, scope, at }] = knowers) => html`
    <article class="card" key=${deed}>
      <span class="quiet">${scopeText(scope, cast)} · ${moment(at)}</span>
      <p class="prose" dir="auto">${speaker && `${speaker} said: `}${text}</p>
      <ul class="knowers">${knowers.map(knower)}</ul>
    </article>
  `;
  const body = (all) => {
    if (!all.length) {
      return html`<${Empty} icon="people" title="No news is going round">
        <p>Members of a group that gossips pass on the events and insults that they witness in public.</p>
        <a class="button primary" href=${link("write", { show: "groups" })}>Make a group</a>
      <//>`;
    }
    const deeds = [...Map.groupBy(all.filter((each) => keeps(each, each.text, each.speaker)), (each) => each.deed).values()].reverse();
    return html`
      ${filters}
      <div class="writings">${deeds.slice(0, most).map((knowers) => card(knowers))}</div>
      ${!deeds.length && html`<${Quiet}>Nothing matches.<//>`}
      ${deeds.length > most && html`<button class="button earlier" onClick=${() => setMost(most + PAGE)}>Show more</button>`}
    `;
  };
  return html`<${Loaded} from=${news}>${body}<//>`;
}
