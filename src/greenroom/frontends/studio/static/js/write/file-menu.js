// Renaming, duplicating and deleting a file.
import { html } from "../../vendor/preact.js";
import { api } from "../api.js";
import { baseName } from "../format.js";
import { useLoad } from "../hooks.js";
import { go } from "../route.js";
import { Dialog, Field, FormDialog } from "../ui/forms.js";
import { Quiet } from "../ui/pieces.js";
import { toast } from "../ui/toasts.js";
import { draftsOf, moveDrafts } from "./drafts.js";

export async function moveFile(project, operation, path, name) {
  const moved = await api.post(`authoring/files/${operation}`, { path, name });
  if (operation === "rename") moveDrafts(project, path, moved.path);
  await project.reload();
  go("write", operation === "delete" ? {} : { path: moved.path });
}

export function FileMenu({ show, onClose, ...file }) {
  const choice = (title, hint, Component, operation) => html`<button onClick=${() => show(Component, { ...file, operation })}><b>${title}</b><small>${hint}</small></button>`;
  return html`
    <${Dialog} title=${baseName(file.path)} onClose=${onClose}>
      <div class="palette">
        ${choice("Rename", "Whatever names it is changed too", Naming, "rename")}
        ${choice("Duplicate", "A copy of what is saved", Naming, "duplicate")}
        ${choice("Delete", "It can be brought back", Deleting)}
      </div>
    <//>
  `;
}

function Naming({ project, path, run, operation, onClose }) {
  const stem = baseName(path).replace(/\.[^.]*$/, "");
  const character = project.characters.find((each) => each.file === path);
  const [action, start, hint] =
    operation === "rename"
      ? ["Rename", stem, character && `The character keeps its memories, and the id “${character.id}” by which games know it.`]
      : ["Duplicate", `${stem}-copy`, character && "The copy is a new character, with the same settings and no memories."];
  return html`
    <${FormDialog} title="${action} ${baseName(path)}" action=${action} onSubmit=${async ({ name }) => (await moveFile(project, operation, path, name), run.reload())} onClose=${onClose}>
      <${Field} label="Name" hint=${hint}><input name="name" required maxlength="100" autocomplete="off" defaultValue=${start} /><//>
    <//>
  `;
}

function Deleting({ project, path, run, onClose }) {
  const users = useLoad(() => api.list("authoring/references", { path }), []);
  const players = project.characters.filter((each) => each.scenario === path && each.file !== path).map((each) => each.name);
  async function remove() {
    await moveFile(project, "delete", path);
    run.reload();
    toast(`Deleted. It is at the end of the list of files, to bring back.`);
  }
  return html`
    <${FormDialog} title="Delete ${baseName(path)}?" action="Delete" danger onSubmit=${remove} onClose=${onClose}>
      <${Quiet}>History keeps it, and what the settings say of it.${draftsOf(project, path).length > 0 && " Your unsaved text is kept too."}<//>
      ${players.length > 0 && html`<p>${players.join(", ")} will have no tree.</p>`}
      ${users.data?.length > 0 && html`<p>These need it: ${users.data.join(", ")}.</p>`}
    <//>
  `;
}
