// What the example project offers in place of saving: a copy of one's own.
import { html } from "../vendor/preact.js";
import { api } from "./api.js";
import { session } from "./session.js";
import { Field, FormDialog, useDialog } from "./ui/forms.js";
import { Notice } from "./ui/states.js";
import { allDrafts, setDrafts } from "./write/drafts.js";

const EXAMPLE = "This is the example project, which is part of Greenroom, so changes cannot be saved.";
const BY_HAND = "For a copy of your own, run `greenroom init my-project` and then `greenroom studio --project my-project`.";
const RESTART_SECONDS = 120;

export function FirstProject({ project }) {
  const [dialog, show] = useDialog();
  if (!project.parent) return html`<${Notice} level="note" text="${EXAMPLE} ${BY_HAND}" />`;
  return html`<${Notice} level="note" text=${EXAMPLE}><button class="button primary" onClick=${() => show(Making, { project })}>Make my own project</button><//>${dialog}`;
}

function Making({ project, onClose }) {
  async function make({ name }) {
    const { folder, token } = await api.post("authoring/projects", { name });
    // The copy has the example's files, so what was typed in those goes along.
    setDrafts({ folder }, allDrafts(project));
    await session.handOver(token, RESTART_SECONDS);
  }
  return html`
    <${FormDialog} title="Make my own project" action="Make it" onSubmit=${make} onClose=${onClose}>
      <${Field} label="Name" hint="A new folder in ${project.parent}, with a copy of the example to change or delete.">
        <input name="name" required maxlength="60" autocomplete="off" defaultValue="my-project" />
      <//>
    <//>
  `;
}
