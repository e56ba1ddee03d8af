import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { IconButton } from "./icons.js";
import { Notice } from "./states.js";

export const submitted = (handle) => (event) => {
  event.preventDefault();
  return handle(Object.fromEntries(new FormData(event.target, event.submitter)), event.target);
};

export function Field({ label, hint, children }) {
  return html`<label class="field"><span>${label}</span>${children}${hint && html`<small>${hint}</small>`}</label>`;
}

/** `options` are [value, text] pairs. */
export function Select({ label, value, options, onChange, ...rest }) {
  return html`
    <${Field} label=${label}>
      <select aria-label=${label} value=${value} onChange=${(event) => onChange(event.target.value)} ...${rest}>
        ${options.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
      </select>
    <//>
  `;
}

export function Switch({ label, value, options, onChange, class: more = "" }) {
  return html`
    <div class="switch ${more}" role="group" aria-label=${label}>
      ${options.map(([each, text]) => html`<button type="button" aria-pressed=${each === value} onClick=${() => onChange(each)}>${text}</button>`)}
    </div>
  `;
}

export function Dialog({ title, onClose, wide, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current.showModal();
    dialog.current.querySelector("input:enabled, textarea, .palette button")?.focus();
    return () => setTimeout(() => document.activeElement === document.body && opener?.focus());
  }, []);
  return html`
    <dialog ref=${dialog} class=${wide ? "wide" : ""} aria-label=${title} onClose=${onClose}>
      <header><h2>${title}</h2><${IconButton} icon="close" label="Close" onClick=${onClose} /></header>
      ${children}
    </dialog>
  `;
}

/** Closes when `onSubmit` has worked. Otherwise it shows why, and keeps what was typed. */
export function FormDialog({ title, action, danger, onSubmit, onCancel, onClose, children }) {
  const [{ busy, error }, setState] = useState({});
  const submit = submitted(async (values) => {
    setState({ busy: true });
    try {
      await onSubmit(values);
      onClose();
    } catch (failure) {
      setState({ error: failure.message });
    }
  });
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <form class="stack" onSubmit=${submit}>
        ${children} ${error && html`<${Notice} level="error" text=${error} />`}
        <footer>
          <button type="button" class="button" onClick=${() => (onCancel?.(), onClose())}>Cancel</button>
          <button class="button ${danger ? "danger" : "primary"}" disabled=${busy}>${action}</button>
        </footer>
      </form>
    <//>
  `;
}

/** Gives `[dialog, show]`: put `dialog` in the view, and call `show(Component, props)`. */
export function useDialog() {
  const [open, setOpen] = useState(null);
  // A slow save may end after its dialog was closed and another opened.
  const close = () => setOpen((now) => (now === open ? null : now));
  const dialog = open && html`<${open.Component} ...${open.props} onClose=${close} />`;
  return [dialog, (Component, props) => setOpen({ Component, props })];
}
