// What one node says in a diagram.
import { html } from "../../vendor/preact.js";
import { counted, percent, shown } from "../format.js";
import { hintFor, isCondition, wordFor } from "./words.js";

const CACHE = { used: "remembered", stored: "now remembered", unsure: "too unsure to remember" };

/** While `playing`, a node shows only what it did. Otherwise it shows all that it may do. */
export function NodeFace({ node, visit, playing, missed, folded }) {
  const outcomes = playing ? [] : ["yes", "no"].flatMap((outcome) => node[outcome].map((line) => [outcome, line]));
  const text = visit && node.type === "query" ? visit.text : node.text;
  const findings = visit ? found(visit) : [];
  return html`
    <span class="node-head" title=${`${hintFor(node.type)} (${node.type})`}>
      <span class="node-type ${isCondition(node.type) ? "asks" : ""}">${wordFor(node.type)}</span>
      ${node.name && html`<b>${node.name}</b>`}
      ${visit && html`<${Result} node=${node} visit=${visit} />`}
      ${missed && html`<span class="node-missed">not rehearsed</span>`}
    </span>
    ${text && html`<span class="node-text">${text}</span>`}
    ${node.does.map((line) => html`<span class="node-line" title=${line}>${line}</span>`)}
    ${findings.length > 0 && html`<span class="node-found">${findings.join(" · ")}</span>`}
    ${visit?.did?.map((line) => html`<span class="node-line" title=${line}>${line}</span>`)}
    ${outcomes.map(([outcome, line]) => html`<span class="node-line" title=${line}><i class=${outcome}>${outcome}</i> ${line}</span>`)}
    ${folded > 0 && html`<span class="node-line">and ${counted(folded, "node")} under it</span>`}
    ${!playing && node.note && html`<span class="node-line">${node.note}</span>`}
  `;
}

export const answerWord = (answer) => (answer === null ? "unknown" : answer ? "yes" : "no");

/** "Failure" is a tree's everyday way to wait, so it is put in words that do not sound like a fault. */
function Result({ node, visit }) {
  const succeeded = visit.result === "success";
  if (isCondition(node.type)) {
    const word = answerWord("answer" in visit ? visit.answer : succeeded);
    return html`<span class="node-result tag ${word}">${word}</span>`;
  }
  return html`<span class="node-result" title=${`Its result is ${visit.result}`}>${succeeded ? "done" : "stopped"}</span>`;
}

function found(visit) {
  return [
    visit.confidence != null && `${percent(visit.confidence)} sure`,
    CACHE[visit.cache],
    "roll" in visit && `${visit.type === "random" ? "chose child" : "rolled"} ${visit.roll}`,
    "value" in visit && `it is ${shown(visit.value)}`,
    visit.unset && "it is not set",
    visit.locked && "still waiting",
    visit.note,
    visit.error,
  ].filter(Boolean);
}
