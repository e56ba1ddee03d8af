import { html } from "../../vendor/preact.js";
import { api, isDots } from "../api.js";
import { useLoad } from "../hooks.js";
import { Select } from "./forms.js";

/** `more` are options to add at the end. */
export function WorldSelect({ value, onChange, more = [] }) {
  const worlds = useLoad(() => api.list("worlds"), [value]);
  const names = new Set(["default", ...(worlds.data ?? []).map((world) => world.name).filter((name) => !isDots(name)), value]);
  return html`<${Select} label="World" value=${value} options=${[...[...names].map((name) => [name, name]), ...more]} onChange=${onChange} />`;
}
