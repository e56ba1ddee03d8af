// Earlier versions of a file, and a version that was saved elsewhere.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { useLoad } from "../hooks.js";
import { go } from "../route.js";
import { Dialog, Select } from "../ui/forms.js";
import { Quiet } from "../ui/pieces.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Difference } from "./difference.js";
import { moveDrafts, replaceDraft } from "./drafts.js";

export function History({ doc, onClose }) {
  const versions = useLoad(() => api.list("authoring/versions", { path: doc.path }), []);
  const [chosen, choose] = useState(null);
  const all = [
    ...(doc.dirty ? [{ id: "", label: "As it is saved now" }] : []),
    ...(versions.data ?? []).map(({ id, at }) => ({ id, label: new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }) })),
  ];
  const version = chosen ?? all[0]?.id;
  const old = useLoad(() => (version ? api.get("authoring/file", { path: doc.path, part: doc.part, version }) : doc.disk), [version]);
  const body = () =>
    all.length === 0
      ? html`<${Empty} icon="history" title="No earlier versions"><p>Every version that is saved is kept here.</p><//>`
      : html`
          <div class="history">
            <ul aria-label="Versions">
              ${all.map(({ id, label }) => html`<li><button aria-pressed=${id === version} onClick=${() => choose(id)}>${label}</button></li>`)}
            </ul>
            <${Loaded} from=${old}>${({ text }) => html`<${Difference} from=${doc.text} to=${text} labels=${["Your text", "That version"]} />`}<//>
          </div>
          <footer>
            <${Quiet}>It goes into the editor, where Ctrl+Z undoes it. The file changes when you save.<//>
            <button class="button primary" disabled=${!old.data} onClick=${() => (doc.edit(old.data.text), onClose())}>Bring this back</button>
          </footer>
        `;
  return html`<${Dialog} title="History" wide onClose=${onClose}><${Loaded} from=${versions}>${body}<//><//>`;
}

/** Unsaved text for the same file, from another tab or an earlier visit. */
export function OtherDraft({ project, doc, other, onClose }) {
  const discard = () => (replaceDraft(project, other, null), onClose());
  function take() {
    discard();
    doc.edit(other.text);
    other.pending?.forEach(({ at, value }) => doc.set(at, value));
  }
  return html`
    <${Dialog} title="Unsaved in another tab" wide onClose=${onClose}>
      <${Difference} from=${doc.text} to=${other.text} labels=${["Your text", "The other text"]} />
      <footer>
        <${Quiet}>If you take the other, Ctrl+Z brings yours back.<//>
        <button class="button" onClick=${discard}>Discard the other</button>
        <button class="button primary" onClick=${take}>Take the other</button>
      </footer>
    <//>
  `;
}

/** Unsaved text whose file is gone. It may have been renamed outside the studio. */
export function Stranded({ project, doc }) {
  const ending = (path) => `${path.split("/")[0]} ${path.split(".").pop()}`;
  const alike = project.files.map((file) => file.path).filter((path) => ending(path) === ending(doc.path));
  function move(path) {
    moveDrafts(project, doc.path, path);
    go("write", { path, part: doc.part });
  }
  return html`
    <${Notice} level="warning" text="This file is gone. If it was renamed, take your unsaved text to its new name.">
      <${Select} label="Its new name" value="" options=${[["", "Choose a file"], ...alike.map((path) => [path, path])]} onChange=${move} />
      <button class="button" onClick=${() => (doc.dropPending(), doc.edit(""))}>Discard the text</button>
    <//>
  `;
}

export function Conflict({ doc, save, onClose }) {
  return html`
    <${Dialog} title="Changed elsewhere" wide onClose=${onClose}>
      <${Difference} from=${doc.disk.text} to=${doc.text} labels=${["The file", "Your text"]} />
      <footer>
        <${Quiet}>If you save yours, the other stays in History. If you take the file's, Ctrl+Z brings yours back.<//>
        <button class="button" onClick=${() => (doc.edit(doc.disk.text), onClose())}>Take the file's</button>
        <button class="button primary" onClick=${() => (save(doc.disk.digest), onClose())}>Save mine</button>
      </footer>
    <//>
  `;
}
