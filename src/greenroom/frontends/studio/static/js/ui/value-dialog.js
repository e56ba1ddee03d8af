import { html } from "../../vendor/preact.js";
import { kept, useKept } from "../store.js";
import { Fields } from "./fields.js";
import { FormDialog } from "./forms.js";
import { Quiet } from "./pieces.js";

/**
 * A form that begins from `start`. Until it is submitted or cancelled, the browser keeps what was typed under `draft`,
 * so Escape and a reload lose nothing.
 */
export function ValueDialog({ draft, start, intro, fields, onSubmit, ...rest }) {
  const key = `form:${draft}:${JSON.stringify(start)}`;
  const [value, setValue] = useKept(key, start);
  const forget = () => kept.write(key, null);
  return html`
    <${FormDialog} action="Done" ...${rest} onSubmit=${async () => (await onSubmit(value), forget())} onCancel=${forget}>
      ${intro && html`<${Quiet}>${intro}<//>`}
      <${Fields} fields=${fields} value=${value} onChange=${setValue} />
    <//>
  `;
}
