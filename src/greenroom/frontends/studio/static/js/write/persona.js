// A persona as a form. Each box changes its own field of the text, so comments and other fields stay.
import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { api } from "../api.js";
import { useAction } from "../hooks.js";
import { Field, Select } from "../ui/forms.js";
import { Empty, Loading } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { isTable, same, valueAt } from "../values.js";

// A label, the names that card formats give the field, and a hint.
const FIELDS = [
  ["Name", ["name", "char_name"]],
  ["Description", ["description", "char_persona"], "Who they are. {{user}} stands for the player, and {{char}} for the character."],
  ["Personality", ["personality"], "How they think and speak."],
  ["Setting", ["setting", "scenario", "world_scenario"], "Where and when the talk takes place."],
  ["Location", ["location"]],
  ["Objective", ["objective"], "What they want from the player."],
  ["Greeting", ["greeting", "first_mes", "char_greeting"], "Their first line. *Asterisks* mark what they do."],
  ["Examples", ["examples", "mes_example", "example_dialogue"], "A few exchanges in their voice."],
];

export function PersonaForm({ project, doc }) {
  const { review } = doc;
  if (!review) return html`<${Loading} />`;
  if (!isTable(review.data)) return html`<${Empty} icon="people" title="The form is waiting"><p>It appears once the text is a list of fields, such as <code>name: Odile</code>.</p><//>`;
  const top = isTable(review.data.data) ? ["data"] : [];
  const persona = valueAt(review.data, top);
  const box = (label, hint, at) => {
    const value = doc.pending.find((each) => same(each.at, at))?.value ?? valueAt(review.data, at) ?? "";
    return typeof value === "object"
      ? html`<${Field} label=${label} hint="This has parts of its own. Edit it in the text." />`
      : html`<${Field} key=${label} label=${label} hint=${hint}>
          <${Entry} label=${label} value=${String(value)} fresh=${review.text === doc.text} onInput=${(typed) => doc.set(at, typed.trim())} />
        <//>`;
  };
  return html`
    <div class="stack persona">
      <${ScenarioChoice} project=${project} path=${doc.path} />
      ${FIELDS.map(([label, spellings, hint]) => {
        const key = Object.keys(persona).find((each) => spellings.includes(each.toLowerCase())) ?? spellings[0];
        if (!Array.isArray(persona[key])) return box(label, hint, [...top, key]);
        return (persona[key].length ? persona[key] : [""]).map((_, index) => box(`${label} ${index + 1}`, null, [...top, key, index]));
      })}
    </div>
  `;
}

/** The checker's value arrives late. It replaces what is in the box only once it is `fresh`, and says something else. */
function Entry({ label, value, fresh, onInput }) {
  const box = useRef();
  useLayoutEffect(() => void (box.current.value = value), []);
  useLayoutEffect(() => {
    if (fresh && box.current.value.trim() !== value.trim()) box.current.value = value;
  }, [value, fresh]);
  return html`<textarea ref=${box} aria-label=${label} dir="auto" rows=${label === "Name" ? 1 : 3} onInput=${(event) => onInput(event.target.value)} />`;
}

export async function assignScenario(project, character, scenario) {
  await api.put(`authoring/characters/${encodeURIComponent(character)}/scenario`, { scenario: scenario || null });
  await project.reload();
  toast("Saved in greenroom.toml.");
}

function ScenarioChoice({ project, path }) {
  const character = project.characters.find((each) => each.file === path);
  const [assign, assigning] = useAction((scenario) => assignScenario(project, character.id, scenario));
  if (!character) return null;
  const trees = project.files.filter((file) => file.kind === "scenario").map((file) => [file.path, file.path]);
  const value = character.scenario === path ? "" : (character.scenario ?? "");
  const options = [["", character.scenario === path ? "The tree in this card" : "None"], ...trees];
  return html`<${Select} label="Scenario tree" value=${value} options=${options} disabled=${!project.folder || assigning} onChange=${assign} />`;
}
