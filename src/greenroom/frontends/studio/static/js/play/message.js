// One message, with its swipes and what can be done to it.
import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { api, messagePath } from "../api.js";
import { actionText, counted } from "../format.js";
import { attempt } from "../hooks.js";
import { link } from "../route.js";
import { useKept } from "../store.js";
import { FormDialog, submitted, useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { Quiet, Speech } from "../ui/pieces.js";
import { Notice } from "../ui/states.js";
import { KeepCheck } from "../write/checks.js";

export function Line({ speaker, kind, portrait, tools, children, ...rest }) {
  return html`
    <li class="line ${kind}" ...${rest}>
      ${kind === "character" && portrait ? html`<img class="face" src=${portrait} alt="" />` : html`<span class="face" aria-hidden="true">${[...speaker][0]}</span>`}
      <header><b>${speaker}</b>${tools}</header>
      <div class="line-body">${children}</div>
    </li>
  `;
}

export function Message({ project, message, seat, talk, portrait, last }) {
  const [draft, setDraft] = useKept(`edit:${messagePath(seat, message.id)}`, null);
  const [dialog, show] = useDialog();
  const { id, kind } = message;
  const disabled = talk.busy;
  const isReply = kind === "character";
  const why = link("why", { world: seat.world, conversation: seat.conversation, message: id });
  const keepCheck = () =>
    attempt(async () => {
      const { direction = [] } = await api.get("authoring/checks/scene", { world: seat.world, conversation: seat.conversation, reply: id });
      show(KeepCheck, { project, seat, reply: message, directions: direction });
    });

  const tools = html`
    ${talk.messages.data.branches.edited.includes(id) && html`<small>edited</small>`}
    <${Swipes} message=${message} talk=${talk} />
    <span class="tools ${last ? "shown" : ""}">
      ${isReply && html`<${IconButton} icon="again" label=${last ? "Another reply" : "Write it again in place"} disabled=${disabled} onClick=${() => talk.regenerate(message)} />`}
      ${message.rewritten && html`<${IconButton} icon="left" label="Undo the rewrite" disabled=${disabled} onClick=${() => talk.revert(id)} />`}
      <${IconButton} icon="write" label="Edit" disabled=${disabled} onClick=${() => setDraft(draft ?? message.text)} />
      ${!last && isReply && html`<${IconButton} icon="branch" label="Branch from here" disabled=${disabled} onClick=${() => talk.rewind(id)} />`}
      <${IconButton} icon="remove" label="Delete" disabled=${disabled} onClick=${() => show(Deleting, { onSubmit: () => talk.remove(id) })} />
      ${isReply && project.folder && message !== talk.messages.data[0] && html`<${IconButton} icon="ok" label="Keep as a check" disabled=${disabled} onClick=${keepCheck} />`}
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

function Swipes({ message, talk }) {
  const fork = talk.messages.data.branches.forks.find((each) => each.message === message.id);
  if (!fork) return null;
  const { ends, shown } = fork;
  const step = (icon, label, to) => html`<${IconButton} icon=${icon} label=${label} disabled=${!to || talk.busy} onClick=${() => talk.rewind(to)} />`;
  return html`
    <span class="swipes">${step("left", "Previous version", ends[shown - 1])}${shown + 1} / ${ends.length}${step("right", "Next version", ends[shown + 1])}</span>
  `;
}

/** Where the live version was deleted or says nothing, and so has no arrows to lead to the others. */
export function HiddenVersions({ after, talk }) {
  const forks = talk.messages.data.branches.forks.filter((each) => each.after === after && each.message === null);
  return forks.map(({ ends, shown }) => {
    const others = ends.filter((_, index) => index !== shown);
    return html`<li class="afterword">
      <${Notice} level="note" text="This version is empty or was deleted. ${counted(others.length, "other")} ${others.length > 1 ? "are" : "is"} kept.">
        <button class="button" disabled=${talk.busy} onClick=${() => talk.rewind(others.at(-1))}>Show another version</button>
      <//>
    </li>`;
  });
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
    <form class="stack" onSubmit=${submit} onKeyDown=${(event) => event.key === "Escape" && draft === message.text && close()}>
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
