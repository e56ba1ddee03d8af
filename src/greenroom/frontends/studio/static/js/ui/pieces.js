// Small things that several views show.
import { html } from "../../vendor/preact.js";
import { percent } from "../format.js";

export function Meter({ share, label }) {
  const within = Math.max(0, Math.min(1, share));
  return html`
    <span class="meter" role="meter" aria-label=${label} aria-valuemin="0" aria-valuemax="1" aria-valuenow=${within}>
      <i style=${{ width: percent(within) }} />
    </span>
  `;
}

export function Section({ title, aside, children }) {
  return html`<section class="section" aria-label=${title}><header><h2>${title}</h2>${aside}</header>${children}</section>`;
}

export function Search({ label, value, onChange }) {
  return html`<input type="search" aria-label=${label} placeholder=${label} value=${value} onInput=${(event) => onChange(event.target.value)} />`;
}

export function Quiet({ children }) {
  return html`<p class="quiet">${children}</p>`;
}

/** Speech, with its *stage directions* in italics. All else stays as it was typed. */
export function Speech({ text }) {
  const pieces = text.split(/(\*\*[^*\n]+\*\*|\*[^*\s][^*]*\*)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece.startsWith("**") ? html`<b>${piece.slice(2, -2)}</b>` : html`<em>${piece.slice(1, -1)}</em>`;
  });
  return html`<p class="speech" dir="auto">${pieces}</p>`;
}
