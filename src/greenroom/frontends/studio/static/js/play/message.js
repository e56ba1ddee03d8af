// One message, with its swipes and what can be done to it.
import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { api, messagePath } from "../api.js";
import { actionText } from "../format.js";
import { useLoad } from "../hooks.js";
import { link } from "../route.js";
import { useKept } from "../store.js";
import { FormDialog, submitted, useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { Quiet, Speech } from "../ui/pieces.js";

export function Line({ speaker, kind, portrait, tools, children, ...rest }) {
  return html`
    <li class="line ${kind}" ...${rest}>
      ${kind === "character" && portrait ? html`<img class="face" src=${portrait} alt="" />` : html`<span class="face" aria-hidden="true">${[...speaker][0]}</span>`}
      <header><b>${speaker}</b>${tools}</header>
      <div class="line-body">${children}</div>
    </li>
  `;
}

export function Message({ message, seat, talk, portrait, last }) {
  const [draft, setDraft] = useKept(`edit:${messagePath(seat, message.id)}`, null);
  const [dialog, show] = useDialog();
  const { id, kind } = message;
  const disabled = talk.busy;
  const isReply = kind === "character";
  const why = link("why", { world: seat.world, conversation: seat.conversation, message: id });

  const tools = html`
    <${Swipes} message=${message} seat=${seat} talk=${talk} />
    <span class="tools ${last ? "shown" : ""}">
      ${isReply && html`<${IconButton} icon="again" label=${last ? "Another reply" : "Write it again in place"} disabled=${disabled} onClick=${() => talk.regenerate(message)} />`}
      ${message.rewritten && html`<${IconButton} icon="left" label="Undo the rewrite" disabled=${disabled} onClick=${() => talk.revert(id)} />`}
      <${IconButton} icon="write" label="Edit" disabled=${disabled} onClick=${() => setDraft(draft ?? message.text)} />
      ${!last && isReply && html`<${IconButton} icon="branch" label="Branch from here" disabled=${disabled} onClick=${() => talk.rewind(id)} />`}
      <${IconButton} icon="remove" label="Delete" disabled=${disabled} onClick=${() => show(Deleting, { onSubmit: () => talk.remove(id) })} />
      ${isReply && html`<a class="icon-button" href=${why} aria-label="Why this reply" title="Why this reply"><${Icon} name="why" /></a>`}
    </span>
  `;
  return html`
    <${Line} speaker=${message.speaker} kind=${kind} portrait=${portrait} tools=${tools}>
      ${draft === null ? html`<${Speech} text=${message.text} />` : html`<${Editing} ...${{ message, talk, draft, setDraft }} />`}
      ${message.actions.map((action) => html`<span class="tag action">${actionText(action)}</span>`)} ${dialog}
    <//>
  `;
}

function Swipes({ message, seat, talk }) {
  const { data: others } = useLoad(() => api.list(`${messagePath(seat, message.id)}/alternatives`), []);
  const at = others?.findIndex((each) => each.id === message.id);
  if (!others || others.length < 2) return null;
  const step = (icon, label, to) => html`<${IconButton} icon=${icon} label=${label} disabled=${!to || talk.busy} onClick=${() => talk.follow(to.id)} />`;
  return html`
    <span class="swipes">${step("left", "Previous version", others[at - 1])}${at + 1} / ${others.length}${step("right", "Next version", others[at + 1])}</span>
  `;
}

function Editing({ message, talk, draft, setDraft }) {
  const close = () => setDraft(null);
  const box = useRef();
  const { busy } = talk;
  useLayoutEffect(() => box.current.focus(), []);
  const submit = submitted(async ({ text, how }) => {
    if (await (how === "branch" ? talk.branch : talk.edit)(message.id, text)) close();
  });
  return html`
    <form class="stack" onSubmit=${submit} onKeyDown=${(event) => event.key === "Escape" && close()}>
      <textarea ref=${box} name="text" aria-label="Message" required value=${draft} onInput=${(event) => setDraft(event.target.value)} />
      <div class="row">
        <button class="button primary" disabled=${busy} title="Later messages stay as they are">Save</button>
        ${message.kind === "player" && html`<button class="button" name="how" value="branch" disabled=${busy}><${Icon} name="branch" />Send as a new branch</button>`}
        <button type="button" class="button" onClick=${close}>Cancel</button>
      </div>
    </form>
  `;
}

function Deleting(props) {
  return html`
    <${FormDialog} title="Delete this message?" action="Delete" danger ...${props}>
      <${Quiet}>The character forgets it. Later messages stay. This cannot be undone.<//>
    <//>
  `;
}
