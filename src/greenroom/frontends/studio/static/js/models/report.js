import { html } from "../../vendor/preact.js";
import { Icon } from "../ui/icons.js";

/** What a trial of one model found `at` that time. Once it is `old`, it no longer looks like good news. */
export function Report({ model, uses, findings, at, old }) {
  const fails = findings?.some((each) => each.level === "error");
  const [level, verdict] = !findings ? ["", "Not tried"] : fails ? ["error", "Failed"] : [old ? "" : "ok", "Answered"];
  return html`
    <article class="card">
      <header>
        <span class="tag ${level}">${verdict}</span><code>${model}</code><span class="quiet">${uses.join(", ")}</span>
        ${findings && html`<small>at ${at.toLocaleTimeString()}${old && ", so try again to be sure"}</small>`}
      </header>
      ${findings && (fails || !old) && html`<ul class="findings">${findings.map((each) => html`<li class=${each.level}><${Icon} name=${each.level} />${each.message}</li>`)}</ul>`}
    </article>
  `;
}
