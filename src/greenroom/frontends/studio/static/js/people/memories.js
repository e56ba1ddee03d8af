// Searching, adding, correcting and forgetting memories.
import { html, useState } from "../../vendor/preact.js";
import { api, conversationPath, messagePath, worldPath } from "../api.js";
import { moment } from "../format.js";
import { attempt, useLoad } from "../hooks.js";
import { Field, FormDialog, Select, submitted, useDialog } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Quiet, Section } from "../ui/pieces.js";
import { Empty, Loaded } from "../ui/states.js";
import { circleOptions } from "./filters.js";
import { circleOf, scopeText } from "./scopes.js";

const KINDS = { message: "Message", note: "Added", journal: "Journal", silence: "Silence" };

/** A glance at Play is enough to make its player known, so those who have spoken come first. */
function firstSearch(seat, { characters, players, relationships }) {
  const among = (people, id) => (people.find((each) => each.id === id) ?? people[0])?.id;
  const character = among(characters, seat.character);
  const met = new Set(relationships.filter((each) => each.character === character).map((each) => each.player));
  const player = among(met.size ? players.filter(({ id }) => met.has(id)) : players, seat.player.id) ?? "";
  return { character, player, circle: "", q: "" };
}

export function Memories({ world, seat, cast }) {
  const [asked, ask] = useState(() => firstSearch(seat, cast));
  const { character, player, circle, q } = asked;
  const [dialog, show] = useDialog();
  const path = worldPath(world);
  const added = useLoad(() => api.list(`${path}/memories`, { character }), [character]);
  const found = useLoad(async () => (q ? (await api.list(`${path}/recall`, { ...asked, k: 30 })).filter((each) => each.related) : null), [asked]);
  if (!character) return html`<${Empty} icon="people" title="No characters"><p>Memories belong to a character.</p><//>`;

  const then = (work) => async (values) => (await work(values), Promise.all([added.reload(), found.reload()]));
  const add = (text, where, kept) => api.post(`${path}/memories`, { text, character, player: where.player || null, circle: where.player ? null : where.circle || null, at: where.at, ...kept });
  const write = (title, text, hint, save) =>
    show(FormDialog, {
      title,
      action: "Save",
      onSubmit: then((values) => {
        if (!values.text.trim()) throw new Error("A memory cannot be blank. To be rid of one, choose Forget.");
        return save(values);
      }),
      children: html`<${Field} label="Memory" hint=${hint}><textarea name="text" aria-label="Memory" required rows="3" defaultValue=${text} /><//>`,
    });

  // What a search finds may be one passage of a long text, so the whole is fetched.
  async function correct({ id, kind, message, conversation }) {
    const place = { world, conversation };
    if (kind === "message") {
      const { text } = (await api.list(`${conversationPath(place)}/messages`)).find((each) => each.id === message);
      return write("Correct the message", text, "The conversation changes too.", (values) => api.patch(messagePath(place, message), values));
    }
    const note = (await api.list(`${path}/memories`)).find((each) => each.id === id);
    if (!note) throw new Error("That memory has been forgotten meanwhile.");
    write("Correct the memory", note.text, null, async ({ text }) => {
      await add(text, { ...note, circle: circleOf(note.scope) }, { ...note.conditions, pinned: note.pinned, character: note.character === "*" ? null : character });
      await api.delete(`${path}/memories/${id}`);
    });
  }
  function forget({ id, kind, message, conversation }) {
    const onSubmit = then(() => api.delete(kind === "message" ? messagePath({ world, conversation }, message) : `${path}/memories/${id}`));
    const children = html`<${Quiet}>${kind === "message" && "The message is deleted from its conversation too. "}This cannot be undone.<//>`;
    show(FormDialog, { title: "Forget this?", action: "Forget", danger: true, onSubmit, children });
  }

  const card = (memory, source) => html`
    <article class="card" key=${memory.id}>
      <header>
        <span class="tag">${KINDS[memory.kind]}</span><span class="quiet">${[source, moment(memory.at)].filter(Boolean).join(" · ")}</span>
      </header>
      <p class="prose">${memory.text}</p>
      ${["message", "note"].includes(memory.kind)
        ? html`<footer><button onClick=${() => attempt(() => correct(memory))}>Correct</button><button onClick=${() => forget(memory)}>Forget</button></footer>`
        : html`<small>To change this, correct or forget the messages that it came from.</small>`}
    </article>
  `;
  const known = player ? `Known only in private with ${cast.playerName(player)}.` : `Known in ${circle || "public"}.`;
  const adding = html`<button class="button" onClick=${() => write("Add a memory", "", known, ({ text }) => add(text, asked))}><${Icon} name="add" />Add a memory</button>`;
  return html`
    <form class="search" role="search" onSubmit=${submitted((values) => ask({ ...asked, ...values }))}>
      <${Select} label="Character" value=${character} options=${cast.characters.map(({ id }) => [id, cast.characterName(id)])} onChange=${(id) => ask({ ...asked, character: id })} />
      <${Select} label="Talking" value=${player} options=${[["", "In public"], ...cast.players.map(({ id }) => [id, `In private with ${cast.playerName(id)}`])]} onChange=${(id) => ask({ ...asked, player: id })} />
      <${Select} label="Circle" value=${circle} options=${circleOptions(cast)} title="A circle is conversations that share public knowledge, such as a Discord server." onChange=${(name) => ask({ ...asked, circle: name })} />
      <${Field} label="About"><input name="q" type="search" placeholder="What does the character remember about…" defaultValue=${q} /><//>
      <button class="button primary">Search</button>
    </form>
    <div class="columns">
      <${Section} title="Recalled">
        <${Loaded} from=${found}>
          ${(hits) => (hits?.length ? hits.map((each) => card(each, each.speaker)) : html`<${Quiet}>${hits ? "Nothing comes to mind." : "Search to see what the character would recall there, best first."}<//>`)}
        <//>
      <//>
      <${Section} title="Added by hand" aside=${adding}>
        <${Loaded} from=${added}>
          ${(notes) => (notes.length ? notes.map((each) => card({ ...each, kind: "note" }, scopeText(each.scope, cast))) : html`<${Quiet}>None. What you add here survives every rewind.<//>`)}
        <//>
      <//>
    </div>
    ${dialog}
  `;
}
