// What a character called to mind for a reply.
import { html } from "../../vendor/preact.js";
import { moment } from "../format.js";
import { Quiet, Section } from "../ui/pieces.js";

const TAGS = { pinned: "Pinned", reason: "About the player" };
// A rumour's path runs back from its last teller to its witness.
const source = ({ speaker, tellers = [] }) => (tellers.length ? `Rumour: ${[...tellers].reverse().join(" ← ")}` : speaker);

export function Recalled({ trace: { memories = [], knowledge = [], notepads = [], lore = [] } }) {
  const cards = [
    ...memories.map((each) => [TAGS[each.source] ?? "Memory", [source(each), moment(each.at)].filter(Boolean).join(" · "), each.text]),
    ...notepads.map((text) => ["Notepad", "", text]),
    ...knowledge.map((each) => ["Knowledge", each.source, each.text]),
    ...lore.map((each) => [each.on ? "Lore" : "Lore left out", `${each.entry} · ${each.book}`, each.why]),
  ];
  return html`
    <${Section} title="Recalled">
      ${!cards.length && html`<${Quiet}>Nothing beyond the recent messages, which are in the prompt anyway.<//>`}
      ${cards.map(
        ([kind, source, text]) => html`
          <article class="card"><header><span class="tag">${kind}</span><span class="quiet">${source}</span></header><p class="prose">${text}</p></article>
        `,
      )}
    <//>
  `;
}
