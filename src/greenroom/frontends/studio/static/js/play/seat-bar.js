// Chooses the character, the player, the world and the conversation.
import { html, useState } from "../../vendor/preact.js";
import { api, isDots, worldPath } from "../api.js";
import { fileStem, toldApart } from "../format.js";
import { useLoad } from "../hooks.js";
import { Field, FormDialog, Select, useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { Quiet } from "../ui/pieces.js";
import { toast } from "../ui/toasts.js";
import { WorldSelect } from "../ui/world-select.js";

const NEW = "";

export const studioConversation = (character, player, number) => `studio/${character.id}/${player.id}/${number}`;

/** The conversations of this pair, from here and from `greenroom chat`. */
export function talksOf(names, character, player) {
  return names.filter((name) => /^(?:studio|terminal)\/(.*)\/\d+$/s.exec(name)?.[1] === `${character.id}/${player.id}`);
}

export function SeatBar({ project, seat, talks, imported, onMoved }) {
  const { character, player, world, conversation } = seat;
  const [dialog, show] = useDialog();
  const [open, setOpen] = useState(false);
  const known = useLoad(() => api.list(`${worldPath(world)}/players`), [world, player.id]);
  const players = new Map([...(known.data ?? []), player].map((each) => [each.id, each]));
  const labels = new Map(imported.map((chat) => [chat.conversation, `Imported: ${chat.player.name}, ${chat.at.slice(0, 10)}`]));
  const all = [...new Set([...labels.keys(), ...talks, conversation])];
  const numberOf = (name) => Number(name.split("/").pop());
  const move = (changes) => (seat.move({ character: character.id, ...changes }), onMoved());

  function startAnew() {
    const last = Math.max(0, ...all.filter((name) => name.startsWith("studio/")).map(numberOf));
    move({ conversation: studioConversation(character, player, last + 1) });
  }
  // An imported chat would bring its own player back.
  const seatPlayer = (other) => move({ player: other, conversation: labels.size ? studioConversation(character, other, 1) : conversation });
  const askPlayer = () =>
    show(Naming, { title: "New player", hint: "The character meets them as a stranger.", onName: (name) => seatPlayer({ id: name, name }) });
  const askWorld = () =>
    show(Naming, { title: "New world", hint: "No memory or feeling carries over from another world.", onName: (name) => move({ world: name }) });

  return html`
    <div class="toolbar seat ${open ? "open" : ""}">
      <button class="button seat-summary narrow-only" aria-expanded=${open} onClick=${() => setOpen(!open)}>
        <${Icon} name="menu" /><span>${player.name} with ${character.name}</span>
      </button>
      <${Select} label="Character" value=${character.id} options=${[...toldApart(project.characters)]} onChange=${(id) => move({ character: id })} />
      <${Select}
        label="Player"
        value=${player.id}
        options=${[...toldApart([...players.values()]), [NEW, "New player…"]]}
        onChange=${(id) => (id === NEW ? askPlayer() : seatPlayer(players.get(id)))}
      />
      <${WorldSelect} value=${world} more=${[[NEW, "New world…"]]} onChange=${(name) => (name === NEW ? askWorld() : move({ world: name }))} />
      <${Select}
        label="Conversation"
        value=${conversation}
        options=${all.map((name) => [name, labels.get(name) ?? `${name.startsWith("studio/") ? "Take" : "Terminal"} ${numberOf(name)}`])}
        onChange=${(name) => move({ conversation: name })}
      />
      <span class="seat-new"><${IconButton} icon="add" label="New conversation" onClick=${startAnew} /></span>
      <span class="grow" />
      ${character.scenario && project.folder &&
      html`<button class="button" onClick=${() => show(Recording, { project, seat })}><${Icon} name="record" />Save as rehearsal</button>`}
      ${dialog}
    </div>
  `;
}

function Naming({ title, hint, onName, onClose }) {
  function begin({ name }) {
    if (isDots(name.trim())) throw new Error("A name needs more than one or two dots.");
    onName(name.trim());
  }
  return html`
    <${FormDialog} title=${title} action="Begin" onSubmit=${begin} onClose=${onClose}>
      <${Field} label="Name" hint=${hint}><input name="name" required pattern=".*\\S.*" maxlength="60" autocomplete="off" /><//>
    <//>
  `;
}

function Recording({ project, seat, onClose }) {
  const { world, conversation, player, character } = seat;
  async function record({ name }) {
    const path = `rehearsals/${fileStem(name)}.yaml`;
    await api.post("authoring/rehearsals", { path, world, conversation, player, character: character.id });
    await project.reload();
    toast(`Saved as ${path}.`);
  }
  return html`
    <${FormDialog} title="Save as a rehearsal" action="Save" onSubmit=${record} onClose=${onClose}>
      <${Quiet}>It keeps this conversation's answers and dice. When you edit the tree, Write plays it again and shows what changed.<//>
      <${Field} label="Name"><input name="name" required maxlength="60" autocomplete="off" placeholder="The happy ending" /><//>
    <//>
  `;
}
