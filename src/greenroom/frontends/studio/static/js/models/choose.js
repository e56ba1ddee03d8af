// Finding, trying and saving a model. A key is only ever sent: the page neither keeps it nor gets it back.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { useTrial } from "../hooks.js";
import { Field, FormDialog, Select } from "../ui/forms.js";
import { Quiet } from "../ui/pieces.js";
import { Loading, Notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { Report } from "./report.js";

// A title, and for a server of one's own an example of its address.
const PROVIDERS = {
  builtin: ["Built in, on this computer"],
  ollama: ["Ollama", "http://127.0.0.1:11434"],
  koboldcpp: ["KoboldCpp", "http://127.0.0.1:5001"],
  other: ["llama.cpp, LM Studio or another server", "http://127.0.0.1:8080"],
  openai: ["OpenAI"],
  anthropic: ["Anthropic"],
  gemini: ["Gemini"],
  openrouter: ["OpenRouter"],
};

export function ChooseModel({ keys, onSaved, onClose }) {
  const [choice, setChoice] = useState({ provider: "builtin" });
  const { provider } = choice;
  const search = useTrial(() => api.post("authoring/models/search"), []);
  const trial = useTrial(() => api.post("authoring/models/choice/try", choice), choice);
  const address = PROVIDERS[provider][1];
  const box = (label, name, hint, more) => html`
    <${Field} label=${label} hint=${hint}>
      <input aria-label=${label} autocomplete="off" spellcheck=${false} value=${choice[name] ?? ""} onInput=${({ target }) => setChoice({ ...choice, [name]: target.value })} ...${more} />
    <//>
  `;
  async function save() {
    const { items } = await api.put("authoring/models/choice", choice);
    await onSaved();
    toast(items.length ? `Saved. ${items.join(" ")}` : "Saved in greenroom.toml.", items.length ? "error" : "ok");
  }
  const server = ({ name, url, models, ...found }) => html`
    <${Quiet}>${name}, by its port: <code>${url}</code>${!models.length && ". It has no model yet."}<//>
    <div class="row">
      ${models.map((model) => html`<button type="button" class="button" aria-pressed=${choice.url === url && choice.model === model} onClick=${() => setChoice({ ...found, url, model })}>${model}</button>`)}
    </div>
  `;
  const keyHint = `${keys.includes(provider) ? "There is a key already. Leave this empty to keep it." : address ? "Only if the server needs one." : ""} It is saved in the project's .env file, and never shown again.`;
  return html`
    <${FormDialog} title="Choose a model" action="Save" onSubmit=${save} onClose=${onClose}>
      <div class="trial">
        <div><button type="button" class="button" onClick=${search.run}>Look for servers on this computer</button></div>
        ${search.busy && html`<${Loading} label="Looking" />`}
        ${search.data?.items.map(server)}
        ${search.data?.items.length === 0 && html`<${Quiet}>None answers at its usual port. Start it and look again, or give its address below.<//>`}
        ${search.error && html`<${Notice} level="error" text=${search.error.message} />`}
      </div>
      <${Select} label="Where it runs" value=${provider} options=${Object.entries(PROVIDERS).map(([id, [title]]) => [id, title])} onChange=${(id) => setChoice({ provider: id })} />
      ${address && box("Address", "url", null, { placeholder: address, required: provider === "other" })}
      ${provider !== "builtin" && box("Model", "model", "Its name there.", { required: provider !== "koboldcpp" })}
      ${provider !== "builtin" && box("Key", "key", keyHint.trim(), { type: "password", autocomplete: "new-password" })}
      <div><button type="button" class="button" onClick=${trial.run}>Try it</button></div>
      ${trial.busy && html`<${Loading} label="Calling it. A built-in model may have to be downloaded first." />`}
      ${trial.error && html`<${Notice} level="error" text=${trial.error.message} />`}
      ${trial.data?.items.map((report) => html`<${Report} ...${report} at=${trial.at} />`)}
    <//>
  `;
}
