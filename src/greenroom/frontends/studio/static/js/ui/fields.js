// A form for plain data. A field changes only its own place in the value, so what the form does not know is kept.
import { html, useMemo, useState } from "../../vendor/preact.js";
import { isTable, parsed, valueAt, withValue, written } from "../values.js";
import { Field } from "./forms.js";
import { Icon, IconButton } from "./icons.js";

const some = (list) => (list.length ? list : undefined);
const tidied = (pieces) => some((pieces ?? []).map((each) => each.trim()).filter(Boolean));
// A comma inside a /regex/ is part of it.
const WORD = /\s*\/(?:\\.|[^\\/])+\/[a-z]*(?=\s*(?:,|$))|[^,]+/g;
const oneLine = (text) => String(text).trim().replace(/\s*\n\s*/g, " ");
export const listed = (value) => [value ?? []].flat();

// For each kind that is typed: how a value is shown, and how what was typed is read.
const TYPED = {
  text: [String, (text) => text.trim()],
  long: [(value) => listed(value).join("\n"), (text) => text.trim()],
  number: [String, Number],
  value: [written, (text) => parsed(text.trim())],
  // An item of several lines is shown on one, and stays as it was unless it is changed.
  lines: [
    (value) => listed(value).map(oneLine).join("\n"),
    (text, first) => tidied(text.split("\n"))?.map((line) => listed(first).find((each) => oneLine(each) === line) ?? line),
  ],
  words: [(value) => listed(value).join(", "), (text) => tidied(text.match(WORD))],
};

/** A field is `{label, at, kind, hint}`, and may draw something `below` from the whole value. One with `more` is folded away, unless it begins with a value. */
export function Fields({ fields, value, onChange }) {
  const [first] = useState(value);
  const isFolded = ({ at, more }) => more && !listed(valueAt(first, at)).some((each) => each !== "" && each !== false);
  const draw = ({ at, more, below, ...field }) => html`
    <${CONTROLS[field.kind] ?? Typed} key=${at.join()} ...${field} value=${valueAt(value, at)} onChange=${(inner) => onChange(withValue(value, at, inner))} />
    ${below?.(value)}
  `;
  return html`
    ${fields.filter((each) => !isFolded(each)).map(draw)}
    ${fields.some(isFolded) && html`<details><summary>More</summary><div class="stack">${fields.filter(isFolded).map(draw)}</div></details>`}
  `;
}

function Typed({ label, hint, ...rest }) {
  return html`<${Field} label=${label} hint=${hint}><${Box} label=${label} ...${rest} /><//>`;
}

/** It holds the text as typed, since reading it drops a space or a comma that is only half of a word. */
function Box({ label, kind = "text", value, onChange, suggest = [], options, problem = "", ...rest }) {
  const [show, read] = TYPED[kind];
  const [text, setText] = useState(value == null ? "" : show(value));
  const [first] = useState(value);
  const list = useMemo(() => `list-${Math.random()}`, []);
  const onInput = ({ target }) => (setText(target.value), onChange(target.value.trim() ? read(target.value, first) : undefined));
  const shared = { "aria-label": label, value: text, onInput, ref: (box) => box?.setCustomValidity(problem), ...rest };
  if (options) {
    const all = options.some(([each]) => each === text) ? options : [[text, text], ...options];
    return html`<select ...${shared}>${all.map(([each, shown]) => html`<option value=${each}>${shown}</option>`)}</select>`;
  }
  if (kind === "long" || kind === "lines") return html`<textarea rows="2" dir="auto" ...${shared} />`;
  return html`
    <input ...${kind === "number" ? { type: "number", step: "any" } : { dir: "auto" }} autocomplete="off" list=${suggest.length ? list : null} ...${shared} />
    ${suggest.length > 0 && html`<datalist id=${list}>${suggest.map((each) => html`<option value=${each} />`)}</datalist>`}
  `;
}

/** `otherwise` is what it means where the data does not say. */
function Flag({ label, hint, value, otherwise = false, onChange }) {
  return html`
    <label class="check">
      <input type="checkbox" checked=${Boolean(value ?? otherwise)} onChange=${({ target }) => onChange(target.checked)} />
      <span>${label}${hint && html`<small>${hint}</small>`}</span>
    </label>
  `;
}

function Several({ label, options, value = [], onChange }) {
  const set = (each, on) => onChange([...value.filter((other) => other !== each), ...(on ? [each] : [])]);
  return html`
    <fieldset class="field"><legend>${label}</legend>
      <div class="row">${options.map(([each, text]) => html`<${Flag} label=${text} value=${value.includes(each)} onChange=${(on) => set(each, on)} />`)}</div>
    </fieldset>
  `;
}

/** `from` makes rows of the value, and `to` a value of the rows. `columns` gives a row's fields. */
function Rows({ label, hint, add, columns, from, to, value, onChange }) {
  const [rows, setRows] = useState(() => from(value).map((row) => ({ row, key: Math.random() })));
  function set(next) {
    setRows(next);
    const made = to(next.map(({ row }) => row));
    onChange(Object.keys(made).length ? made : undefined);
  }
  const edit = (key, at, inner) => set(rows.map((each) => (each.key === key ? { key, row: withValue(each.row, at, inner) } : each)));
  function addRow({ currentTarget }) {
    setRows([...rows, { row: {}, key: Math.random() }]);
    requestAnimationFrame(() => currentTarget.previousElementSibling?.querySelector("input, select")?.focus());
  }
  return html`
    <fieldset class="field"><legend>${label}</legend>
      ${rows.map(
        ({ row, key }) => html`
          <div class="cells" key=${key}>
            ${columns(row, rows.map((each) => each.row)).map(({ at, ...cell }) => html`<${Box} key=${at.join()} placeholder=${cell.label} ...${cell} value=${valueAt(row, at)} onChange=${(inner) => edit(key, at, inner)} />`)}
            <${IconButton} icon="close" label="Remove this row" onClick=${() => set(rows.filter((each) => each.key !== key))} />
          </div>
        `,
      )}
      <button type="button" class="link" onClick=${addRow}><${Icon} name="add" />${add}</button>
      ${hint && html`<small>${hint}</small>`}
    </fieldset>
  `;
}

const CONTROLS = { flag: Flag, several: Several, rows: Rows };

/** The rest of a field for a table of names. With `cells`, each name has a table of those; else one value, of this `kind`. */
export function namedRows({ name = "Name", suggest, kind = "value", label = "Value", cells, opened = (value) => value }) {
  return {
    kind: "rows",
    columns: (row, rows) => [
      { label: name, at: ["name"], suggest, required: true, problem: rows.some((other) => other !== row && other.name === row.name) ? "Another row has this name." : "" },
      ...(cells?.map((cell) => ({ ...cell, at: ["value", ...cell.at] })) ?? [{ label, at: ["value"], kind, required: true }]),
    ],
    from: (table) => Object.entries(isTable(table) ? table : {}).map(([key, value]) => ({ name: key, value: opened(value) })),
    to: (rows) => Object.fromEntries(rows.filter((row) => row.name).map((row) => [row.name, row.value ?? (cells ? {} : null)])),
  };
}
