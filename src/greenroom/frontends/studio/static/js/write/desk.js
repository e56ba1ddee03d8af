// One file: its text on the left, and its diagram, form or results on the right.
import { html, useEffect, useRef, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { baseName, classes, sentence } from "../format.js";
import { useAction, useEvent, useLoad } from "../hooks.js";
import { go } from "../route.js";
import { projectKey } from "../seat.js";
import { kept, useKept } from "../store.js";
import { Switch, useDialog } from "../ui/forms.js";
import { Icon, IconButton } from "../ui/icons.js";
import { Loaded, Notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { same } from "../values.js";
import { BrowseButton } from "./browse-button.js";
import { CheckPane } from "./checks.js";
import { openFile, useDocument } from "./document.js";
import { useDrafts } from "./drafts.js";
import { FileMenu } from "./file-menu.js";
import { LorePane } from "./lore.js";
import { PersonaForm } from "./persona.js";
import { RehearsalPane } from "./rehearsals.js";
import { TreePane } from "./tree-pane.js";
import { Conflict, History, OtherDraft, Stranded } from "./versions.js";

const PARTS = { persona: "Persona", tree: "Tree", lore: "Lore", file: "Whole card" };
const PANES = { persona: "Form", tree: "Diagram", lore: "Lore", rehearsal: "Results", check: "Check" };
const PROSE = /\.(md|markdown|txt)$/i;

export function Desk({ project, path, params, ...rest }) {
  // The editor is most of the studio's weight, so only this view loads it.
  // It comes last, once the server is known to answer: a browser never tries a failed import again.
  const loaded = useLoad(async () => [...(await Promise.all([open(), api.get("authoring/nodes")])), await import("./editor.js")], []);
  async function open() {
    const file = await openFile(project, path, params.part);
    return params.node && !params.part && file.parts.includes("tree") ? openFile(project, path, "tree") : file;
  }
  useEffect(() => void kept.write(projectKey(project, "file"), path), []);
  return html`
    ${loaded.error && html`<header class="desk-head"><${BrowseButton} onClick=${rest.onBrowse} /><h1>${baseName(path)}</h1></header>`}
    <${Loaded} from=${loaded}>
      ${([file, schema, { Editor }]) => html`<${OpenDesk} ...${{ project, file, Editor, schema, ...rest }} wanted=${params.node} />`}
    <//>
  `;
}

function OpenDesk({ project, seat, file, Editor, schema, run, wanted, onBrowse }) {
  const doc = useDocument(project, file);
  const { review } = doc;
  const editor = useRef();
  const [dialog, show] = useDialog();
  const [cursor, setCursor] = useState(null);
  const [chosen, choose] = useState(null);
  const [textInFront, setTextInFront] = useState(false);
  const [textHidden, hideText] = useKept("text-hidden", false);

  const unsaved = useDrafts(project).filter((each) => each.path === file.path).map((each) => each.part);

  const isPersona = file.kind === "card" && ["file", "persona"].includes(file.part);
  const isTree = file.kind === "scenario" || file.part === "tree";
  const has = {
    persona: isPersona,
    tree: isTree || review?.tree,
    lore: (file.kind === "lorebook" && !PROSE.test(file.path)) || file.part === "lore" || (isPersona && file.parts.length === 1),
    rehearsal: file.kind === "rehearsal",
    check: file.kind === "check",
  };
  const panes = Object.keys(PANES).filter((each) => has[each]);
  const pane = [chosen, wanted && "tree", ...panes].find((each) => panes.includes(each));
  const titles = panes.map((each) => [each, PANES[each]]);
  const showOnPhone = (which) => (setTextInFront(which === "text"), which === "text" || choose(which));

  const [save, saving] = useAction(async (base) => {
    if (!(await doc.save(base))) return toast("Not saved: the file was changed elsewhere.", "warning");
    run.reload();
    await project.reload();
  });
  useEvent("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    // A box that is being typed in has an undo of its own.
    const undoes = ["z", "y"].includes(key) && !event.defaultPrevented && !event.target.closest("dialog, input, textarea");
    if (key === "s" || undoes) event.preventDefault();
    if (key === "s" && doc.dirty) save();
    if (undoes) editor.current[key === "y" || event.shiftKey ? "redo" : "undo"]();
  });

  function reveal(span) {
    setTextInFront(true);
    hideText(false);
    // It may have yet to be shown.
    requestAnimationFrame(() => (editor.current?.select(span), editor.current?.focus()));
  }

  return html`
    <header class="desk-head">
      <${BrowseButton} onClick=${onBrowse} />
      <h1 title=${file.path}>${baseName(file.path)}</h1>
      ${project.folder && doc.disk.digest && html`<${IconButton} icon="more" label="Rename, duplicate or delete" onClick=${() => show(FileMenu, { project, path: file.path, run, show })} />`}
      <span class="desk-state ${doc.dirty ? "dirty" : ""}" role="status">${saving ? "Saving" : doc.dirty ? "Unsaved" : "Saved"}</span>
      ${file.parts.length > 1 &&
      html`<${Switch} label="Part of the card" value=${file.part} options=${file.parts.map((part) => [part, part !== file.part && unsaved.includes(part) ? `${PARTS[part]}, unsaved` : PARTS[part]])} onChange=${(part) => go("write", { path: file.path, part })} />`}
      <span class="grow" />
      <span class="row desk-tools">
        <${IconButton} icon="undo" label="Undo" onClick=${() => editor.current.undo()} />
        <${IconButton} icon="redo" label="Redo" onClick=${() => editor.current.redo()} />
        ${pane && html`<button class="button wide-only" onClick=${() => hideText(!textHidden)}><${Icon} name="text" />${textHidden ? "Show text" : "Hide text"}</button>`}
        <button class="button" onClick=${() => show(History, { doc })}><${Icon} name="history" />History</button>
        <button class="button primary" title="Ctrl+S" disabled=${!doc.dirty || saving || !project.folder} onClick=${() => save()}>Save</button>
      </span>
    </header>
    <${Notices} ...${{ project, doc, save, show }} />
    ${pane &&
    html`<${Switch} class="narrow-only fill" label="Show" value=${textInFront ? "text" : pane} options=${[...titles, ["text", "Text"]]} onChange=${showOnPhone} />`}
    <div class=${classes("desk", pane ? (textInFront ? "text-in-front" : "pane-in-front") : "text-alone", pane && textHidden && "pane-alone")}>
      <div class="desk-text">
        <${Editor} handle=${editor} doc=${doc} vocabulary=${has.tree && { schema, actions: Object.keys(project.actions), tree: review?.tree }} onCursor=${setCursor} />
      </div>
      ${pane &&
      html`<div class="desk-pane">
        ${panes.length > 1 && html`<${Switch} class="wide-only" label="Beside the text" value=${pane} options=${titles} onChange=${choose} />`}
        ${pane === "persona" && html`<${PersonaForm} project=${project} doc=${doc} />`}
        ${pane === "tree" && html`<${TreePane} ...${{ project, seat, doc, cursor, wanted }} run=${run.data} onMark=${(span) => editor.current.select(span)} onReveal=${reveal} />`}
        ${pane === "lore" && html`<${LorePane} project=${project} doc=${doc} />`}
        ${pane === "rehearsal" && html`<${RehearsalPane} doc=${doc} run=${run} />`}
        ${pane === "check" && html`<${CheckPane} project=${project} doc=${doc} />`}
      </div>`}
    </div>
    <${Problems} review=${review} onPick=${(line) => reveal([[line, 1], [line, Infinity]])} />
    ${dialog}
  `;
}

/** Wherever there are two texts for one file. */
function Notices({ project, doc, save, show }) {
  const other = useDrafts(project).findLast((each) => each.path === doc.path && each.part === doc.part && !same(each, doc.draft) && each.text !== doc.text);
  const compare = (Dialog) => html`<button class="button" onClick=${() => show(Dialog, { project, doc, save, other })}>Compare</button>`;
  return html`
    ${!doc.disk.digest && doc.dirty && html`<${Stranded} project=${project} doc=${doc} />`}
    ${doc.conflict && (doc.disk.digest || doc.part === "file") &&
    html`<${Notice} level="warning" text=${`This file was ${doc.disk.digest ? "changed" : "deleted"} elsewhere since you began. Nothing has been overwritten.`}>${compare(Conflict)}<//>`}
    ${other && html`<${Notice} level="warning" text="Another tab has unsaved text for this file. Both are kept.">${compare(OtherDraft)}<//>`}
    ${doc.refusal?.status > 0 && doc.pending.length > 0 &&
    html`<${Notice} level="warning" text=${`What you typed in the form is kept, but is not in the text yet. ${doc.refusal.message}`}>
      <button class="button" onClick=${doc.dropPending}>Discard it</button>
    <//>`}
  `;
}

function Problems({ review, onPick }) {
  return html`
    <ul class="problems" aria-label="Problems">
      ${review?.problems.length === 0 && html`<li class="ok"><${Icon} name="ok" />No problems</li>`}
      ${!review && html`<li>Checking</li>`}
      ${review?.problems.map(
        ({ level, line, message }) => html`
          <li class=${level}>
            <${Icon} name=${level} />
            <button onClick=${() => onPick(line ?? 1)}><b>${sentence(level)}${line && `, line ${line}`}.</b> ${message.replace(/^node: /, "")}</button>
          </li>
        `,
      )}
    </ul>
  `;
}
