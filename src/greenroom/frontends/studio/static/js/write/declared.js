// The actions and the groups of greenroom.toml, as forms.
import { html } from "../../vendor/preact.js";
import { api } from "../api.js";
import { percent } from "../format.js";
import { useEvent, useLoad } from "../hooks.js";
import { projectKey } from "../seat.js";
import { namedRows } from "../ui/fields.js";
import { FormDialog, useDialog } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Quiet } from "../ui/pieces.js";
import { Failed, Loaded } from "../ui/states.js";
import { ValueDialog } from "../ui/value-dialog.js";
import { BrowseButton } from "./browse-button.js";

const SHARE = { kind: "number", min: 0, max: 1 };
const TYPES = [["", "Any text"], ["string", "Text"], ["integer", "A whole number"], ["number", "A number"], ["boolean", "True or false"]];
const PARAMETERS = namedRows({
  cells: [{ label: "Kind", at: ["type"], options: TYPES }, { label: "Choices, with commas", at: ["choices"], kind: "words" }, { label: "What it means", at: ["description"] }],
  // A bare type or a bare list of choices is short for a table.
  opened: (value) => (typeof value === "string" ? { type: value } : Array.isArray(value) ? { choices: value } : value),
});

const KINDS = {
  actions: {
    title: "Actions",
    noun: "action",
    about: "An action is something that a character can choose to do, or a tree can make it do. Your game carries it out.",
    who: "Who may do it",
    summary: ({ description, table }) => description || table?.description,
    fields: (project) => [
      { label: "What it does", at: ["table", "description"], kind: "long", hint: "The model reads this to decide when to do it." },
      { label: "It comes with", at: ["table", "parameters"], add: "Add a detail", ...PARAMETERS },
      { label: "Only while they feel at least", at: ["table", "min_sentiment"], ...SHARE, placeholder: "From 0, hostile, to 1, devoted" },
      { label: "Only while the story remembers that", at: ["table", "state"], add: "Add a condition", ...namedRows({}) },
      { label: "Only while they feel at most", at: ["table", "max_sentiment"], ...SHARE, more: true },
      { label: "Only while the game says that", at: ["table", "facts"], add: "Add a fact", ...namedRows({ name: "Fact" }), more: true },
      { label: "Only with this standing", at: ["table", "standing"], add: "Add a group", ...namedRows({ name: "Group", suggest: project.groups, kind: "number", label: "At least" }), more: true },
      { label: "It asks the game something, before the character speaks", at: ["table", "lookup"], kind: "flag", more: true },
    ],
  },
  groups: {
    title: "Groups",
    noun: "group",
    about: "A group is a faction, a family or a trade. Its members share a view of each player, and can pass on news.",
    who: "Members",
    summary: ({ table }) => (table?.gossip ? `When two members meet, ${percent(table.gossip)} of news passes.` : "Its members do not gossip."),
    fields: () => [{ label: "Gossip", at: ["table", "gossip"], ...SHARE, hint: "The chance, from 0 to 1, that a piece of news passes when two members meet." }],
  },
};

export function Declared({ project, kind, onBrowse }) {
  const { title, noun, about, who, summary, fields } = KINDS[kind];
  const path = `authoring/declared/${kind}`;
  const all = useLoad(() => api.list(path), []);
  useEvent("focus", all.reload);
  const [dialog, show] = useDialog();
  const names = new Map(project.characters.map(({ id, name }) => [id, name]));

  const put = async (body) => (await api.put(path, body), Promise.all([all.reload(), project.reload()]));
  function edit(given) {
    const { name, table, characters = [] } = given ?? {};
    show(ValueDialog, {
      title: name ?? `New ${noun}`,
      action: "Save",
      draft: projectKey(project, kind),
      start: { name, table: table ?? undefined, characters },
      fields: [...(given ? [] : [{ label: "Name", at: ["name"], required: true }]), { label: who, at: ["characters"], kind: "several", options: [...names] }, ...fields(project)],
      // A ready-made action needs no table until something of it is changed.
      onSubmit: (value) => put({ ...value, table: value.table ?? (given && !table ? null : {}), new: !given }),
    });
  }
  function remove({ name }) {
    const children = html`<${Quiet}>It is taken out of greenroom.toml, and off every character's list. A tree that names it will show a problem.<//>`;
    show(FormDialog, { title: `Remove ${name}?`, action: "Remove", danger: true, onSubmit: () => put({ name }), children });
  }

  const card = (each) => html`
    <article class="card" key=${each.name} aria-label=${each.name}>
      <header><b>${each.name}</b>${each.characters.map((id) => html`<span class="tag">${names.get(id) ?? id}</span>`)}</header>
      <p>${summary(each)}</p>
      ${project.folder && html`<footer><button onClick=${() => edit(each)}>Change</button>${each.table && html`<button onClick=${() => remove(each)}>Remove</button>`}</footer>`}
    </article>
  `;
  return html`
    <header class="desk-head">
      <${BrowseButton} onClick=${onBrowse} /><h1>${title}</h1><span class="grow" />
      <button class="button primary" disabled=${!project.folder} onClick=${() => edit()}><${Icon} name="add" />New ${noun}</button>
    </header>
    <div class="page"><div class="page-body">
      <${Quiet}>${about}<//>
      ${all.error?.status > 0 ? html`<${Failed} error=${all.error} retry=${all.reload} />` : html`<${Loaded} from=${all}>${(found) => html`<div class="writings">${found.map(card)}</div>`}<//>`}
    </div></div>
    ${dialog}
  `;
}
