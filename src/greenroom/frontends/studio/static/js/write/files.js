// The list of files, and the making of a new one.
import { html } from "../../vendor/preact.js";
import { api } from "../api.js";
import { baseName, fileStem } from "../format.js";
import { useAction } from "../hooks.js";
import { go, link } from "../route.js";
import { Field, FormDialog, useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { useDrafts } from "./drafts.js";
import { moveFile } from "./file-menu.js";
import { ImportButton } from "./importing.js";

const GROUPS = { card: "Characters", scenario: "Scenarios", rehearsal: "Rehearsals", check: "Checks", lorebook: "Lore", knowledge: "Knowledge" };
// The page that plays all the files of a kind.
const RUNS = { rehearsal: ["rehearsals", "Run all"], check: ["checks", "Play all"] };
const STARTERS = {
  Character: ["characters/*.yaml", (name) => `name: ${name}\ndescription: ""\npersonality: ""\ngreeting: ""\n`],
  Scenario: ["scenarios/*.yaml", (name) => `type: sequence\nname: ${name}\nnodes: []\n`],
  Lorebook: ["lore/*.yaml", (name) => `name: ${name}\nentries: []\n`],
  Knowledge: ["knowledge/*.md", (name) => `# ${JSON.parse(name)}\n\n`],
};

export function FileList({ project, current, shown, onPick }) {
  const [dialog, show] = useDialog();
  const unsaved = [...new Set(useDrafts(project).map((each) => each.path))];
  const [restore] = useAction((path) => moveFile(project, "restore", path).then(onPick));
  const gone = unsaved.filter((path) => !project.files.some((file) => file.path === path));
  const entry = (path) => html`
    <li key=${path}>
      <a href=${link("write", { path })} title=${path} aria-current=${path === current ? "page" : null} onClick=${onPick}>
        <span>${path.replace(/^[^/]*\//, "")}</span>
        ${unsaved.includes(path) && html`<i class="dot" role="img" aria-label="unsaved" />`}
      </a>
    </li>
  `;
  const page = (show, title, icon) => html`
    <li>
      <a class=${icon && "run-all"} href=${link("write", { show })} aria-current=${show === shown ? "page" : null} onClick=${onPick}>${icon && html`<${Icon} name=${icon} />`}${title}</a>
    </li>
  `;
  return html`
    <nav class="files" aria-label="Files">
      <div class="row">
        <button class="button" disabled=${!project.folder} onClick=${() => show(NewFile, { project, onPick })}><${Icon} name="add" />New</button>
        <${ImportButton} disabled=${!project.folder} />
      </div>
      ${Object.entries(GROUPS).map(([kind, title]) => {
        const paths = project.files.filter((file) => file.kind === kind).map((file) => file.path);
        return paths.length > 0 && html`
          <h2>${title}</h2>
          <ul>
            ${paths.map(entry)}
            ${RUNS[kind] && page(...RUNS[kind], "run")}
          </ul>
        `;
      })}
      ${!project.files.length && html`<p class="quiet narrow-only">No files yet. Make a character with New, or import a card.</p>`}
      <h2>Settings</h2>
      <ul>${page("actions", "Actions")}${page("groups", "Groups")}</ul>
      ${gone.length > 0 && html`<h2>Unsaved, and the file is gone</h2><ul>${gone.map(entry)}</ul>`}
      ${project.deleted.length > 0 &&
      html`<details>
        <summary>Deleted</summary>
        <ul>${project.deleted.map((path) => html`<li class="deleted" key=${path}><span title=${path}>${baseName(path)}</span><${IconButton} icon="history" label=${`Bring back ${path}`} onClick=${() => restore(path)} /></li>`)}</ul>
      </details>`}
      ${project.folder && html`<p class="drop-hint">Drop a card, tree or lorebook anywhere to import it.</p>`}
      ${dialog}
    </nav>
  `;
}

function NewFile({ project, onPick, onClose }) {
  async function create({ kind, name }) {
    const [pattern, starter] = STARTERS[kind];
    const path = pattern.replace("*", fileStem(name));
    await api.put("authoring/file", { path, text: starter(JSON.stringify(name.trim())), base: null });
    await project.reload();
    go("write", { path });
    onPick();
  }
  return html`
    <${FormDialog} title="New file" action="Create" onSubmit=${create} onClose=${onClose}>
      <${Field} label="Name"><input name="name" required maxlength="60" autocomplete="off" /><//>
      <${Field} label="Kind"><select name="kind" aria-label="Kind">${Object.keys(STARTERS).map((kind) => html`<option>${kind}</option>`)}</select><//>
    <//>
  `;
}
