// A lorebook's entries as forms, and a box that shows which of them a line would switch on.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { matches, shown } from "../format.js";
import { attempt, useLatest, useLoad } from "../hooks.js";
import { projectKey } from "../seat.js";
import { listed, namedRows } from "../ui/fields.js";
import { Field, Select, useDialog } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Quiet, Search } from "../ui/pieces.js";
import { Empty, Loading, Notice } from "../ui/states.js";
import { ValueDialog } from "../ui/value-dialog.js";
import { isTable, same, valueAt } from "../values.js";

const PAGE = 50;

/** Each program spells an entry's fields its own way. One that is missing is spelt as the entry's keys are. */
function fieldsOf(entry) {
  const spelt = (...names) => [names.find((name) => name in entry) ?? names["key" in entry ? 1 : 0]];
  return [
    { label: "Keys", at: spelt("keys", "key", "keywords"), kind: typeof entry.key === "string" ? "text" : "words", hint: "With commas between them. The entry comes on when one is said." },
    { label: "What the character is told", at: spelt("content", "content", "text", "entry"), kind: "long", required: true },
    { label: "Title", at: spelt("comment", "comment", "name", "displayName") },
    { label: "Always on", at: spelt("constant", "constant", "alwaysActive", "forceActivation"), kind: "flag" },
    "disable" in entry ? { label: "Switched off", at: ["disable"], kind: "flag" } : { label: "In use", at: ["enabled"], kind: "flag", otherwise: true },
    { label: "Only with one of these too", at: secondaryOf(entry), kind: "words", more: true },
    { label: "On while the story remembers that", at: ["extensions", "greenroom", "state"], add: "Add a condition", ...namedRows({}), more: true },
    { label: "Order", at: spelt("insertion_order", "order", "insertorder"), kind: "number", hint: "When there is no room for all, the higher stays.", more: true },
  ];
}

const secondaryOf = (entry) => [["secondary_keys", "keysecondary", "secondkey"].find((name) => name in entry) ?? ("key" in entry ? "keysecondary" : "secondary_keys")];

/** A new entry, in the spelling of this book, and its key there. */
function blank(entries) {
  if (!isTable(entries)) return [entries?.length ?? 0, { keys: [], content: "", enabled: true, insertion_order: 100, extensions: {} }];
  const uid = Math.max(-1, ...Object.keys(entries).map(Number).filter(Number.isFinite)) + 1;
  return [String(uid), { uid, key: [], content: "", disable: false, order: 100 }];
}

export function LorePane({ project, doc }) {
  const { review } = doc;
  const [dialog, show] = useDialog();
  const [search, setSearch] = useState("");
  const [most, setMost] = useState(PAGE);
  if (!review) return html`<${Loading} />`;
  if (!review.lore) return html`<${Empty} icon="write" title="The form is waiting"><p>It appears once the text can be read as a lorebook.</p><//>${dialog}`;
  const { at, entries } = review.lore;
  const written = (key) => valueAt(review.data, [...at, key]);

  /** Undefined removes the entry. */
  const put = (key, value) =>
    doc.rewrite((now) => {
      if (!same(valueAt(now.data, [...at, key]), written(key))) throw new Error("The lorebook has changed meanwhile. Open the entry again.");
      return { changes: [valueAt(now.data, at) ? { at: [...at, key], value } : { at, value: [value] }] };
    });
  function edit(title, key, start) {
    const fields = fieldsOf(start);
    function onSubmit(value) {
      const secondary = (entry) => listed(valueAt(entry, secondaryOf(start)));
      const counts = secondary(value).length > 0 && !same(secondary(value), secondary(start));
      // Other programs need the keys to be there, if only as an empty list.
      return put(key, { [fields[0].at[0]]: [], ...value, ...(counts && { selective: true }) });
    }
    show(ValueDialog, { title, start, onSubmit, fields, draft: projectKey(project, "lore") });
  }

  const found = entries.filter((entry) => matches(search, entry.name, entry.content, ...entry.keys));
  const card = ({ key, name, keys, content, constant, on, state }) => html`
    <article class="card" key=${key} aria-label=${name}>
      <header>
        <b>${name}</b>${keys.map((each) => html`<span class="tag">${each}</span>`)}
        ${Object.entries(state).map(([each, values]) => html`<span class="tag action">${each} is ${values.map(shown).join(" or ")}</span>`)}
        ${constant && html`<span class="tag ok">Always on</span>`}${!on && html`<span class="tag error">Off</span>`}
      </header>
      <p class="prose clamped" dir="auto">${content}</p>
      <footer>
        <button onClick=${() => edit("Change the entry", key, written(key))}>Change</button>
        <button onClick=${() => attempt(() => put(key))}>Delete</button>
      </footer>
    </article>
  `;
  return html`
    <${TryLine} doc=${doc} conditions=${entries.flatMap((entry) => Object.entries(entry.state))} />
    <div class="row">
      <button class="button primary" onClick=${() => edit("Add an entry", ...blank(valueAt(review.data, at)))}><${Icon} name="add" />Add an entry</button>
      <span class="grow" />${entries.length > 1 && html`<${Search} label="Find an entry" value=${search} onChange=${setSearch} />`}
    </div>
    ${!entries.length && html`<${Quiet}>An entry is something that the character is told whenever one of its keys is said.<//>`}
    ${found.slice(0, most).map(card)}
    ${found.length > most && html`<button class="button earlier" onClick=${() => setMost(most + PAGE)}>Show more</button>`}
    ${dialog}
  `;
}

function TryLine({ doc, conditions }) {
  const [line, setLine] = useState("");
  const [state, setState] = useState({});
  const { path, part, review } = doc;
  const asked = useLatest(line);
  const found = useLoad(async () => {
    if (!line.trim()) return null;
    // Not for every letter, since the whole book is sent.
    await new Promise((resolve) => setTimeout(resolve, 200));
    return asked.current === line ? (await api.post("authoring/lore", { path, part, text: review.text, line, state })).items : undefined;
  }, [line, state, review.text]);
  const choices = Map.groupBy(conditions, ([key]) => key);
  return html`
    <div class="trial">
      <${Field} label="Try a line">
        <input dir="auto" placeholder="Something the player might say" value=${line} onInput=${({ target }) => setLine(target.value)} />
      <//>
      ${line && html`<div class="row">
        ${[...choices].map(([key, all]) => {
          const values = [...new Set(all.flatMap(([, each]) => each))];
          const options = [["-1", "Not set"], ...values.map((each, index) => [String(index), shown(each)])];
          return html`<${Select} label=${key} value=${String(values.indexOf(state[key]))} options=${options} onChange=${(index) => setState({ ...state, [key]: values[index] })} />`;
        })}
      </div>`}
      <ul class="questions" aria-label="Switched on" aria-live="polite">
        ${found.data?.map(({ entry, on, why }) => html`<li><span class="tag ${on ? "yes" : ""}">${on ? "on" : "off"}</span><span>${entry} <small>${why}</small></span></li>`)}
        ${found.data?.length === 0 && html`<li class="quiet">No entry comes on.</li>`}
      </ul>
      ${found.error && html`<${Notice} level="error" text=${found.error.message} />`}
    </div>
  `;
}
