// Why: any reply of any conversation, and all that went into it.
import { html, useEffect, useRef, useState } from "../../vendor/preact.js";
import { api, worldPath } from "../api.js";
import { useEvent, useLoad } from "../hooks.js";
import { loadMessages } from "../play/conversation.js";
import { go, link } from "../route.js";
import { Select } from "../ui/forms.js";
import { Empty, Loaded } from "../ui/states.js";
import { WorldSelect } from "../ui/world-select.js";
import { Explanation } from "./explanation.js";

const PAGE = 200;

export function Why({ seat, params }) {
  const world = params.world ?? seat.world;
  const found = useLoad(() => api.list(`${worldPath(world)}/conversations`), [world]);
  const names = found.data?.map((each) => each.name) ?? [];
  const conversation = [params.conversation, seat.conversation].find((name) => names.includes(name)) ?? names.at(-1);
  return html`
    <div class="why">
      <div class="toolbar">
        <${WorldSelect} value=${world} onChange=${(name) => go("why", { world: name })} />
        ${conversation &&
        html`<${Select} label="Conversation" value=${conversation} options=${names.map((name) => [name, name])} onChange=${(name) => go("why", { world, conversation: name })} />`}
      </div>
      <${Loaded} from=${found}>
        ${() => (conversation ? html`<${Replies} key=${`${world}/${conversation}`} place=${{ world, conversation }} chosen=${params.message} />` : html`<${Nothing} />`)}
      <//>
    </div>
  `;
}

function Nothing() {
  return html`<${Empty} icon="why" title="Nothing to explain yet">
    <p>Once a character has replied, this shows what it recalled, what it thought, the exact prompts and where the time went.</p>
    <a class="button primary" href=${link("play")}>Go and play</a>
  <//>`;
}

function Replies({ place, chosen }) {
  const [last, setLast] = useState(PAGE);
  const messages = useLoad(() => loadMessages(place), []);
  useEvent("focus", messages.reload);
  const list = useRef();
  useEffect(() => void list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" }), [messages.data, chosen]);

  const body = (all) => {
    const replies = all.filter((message) => message.kind === "character");
    const reply = replies.find((message) => message.id === chosen) ?? replies.at(-1);
    if (!reply) return html`<${Nothing} />`;
    return html`
      <div class="why-body">
        <nav class="replies" aria-label="Replies" ref=${list}>
          ${replies.length > last && html`<button class="button" onClick=${() => setLast(last + PAGE)}>Show earlier</button>`}
          ${replies.slice(-last).map(
            (message) => html`
              <a key=${message.id} href=${link("why", { ...place, message: message.id })} aria-current=${message === reply ? "true" : null}>
                <b>${message.speaker}</b><span>${message.text.replaceAll("*", "")}</span>
              </a>
            `,
          )}
        </nav>
        <div class="page" key="${reply.id} ${reply.text}">
          <${Explanation} place=${place} reply=${reply} cue=${all[all.indexOf(reply) - 1]} edited=${all.branches.edited} missing=${chosen && reply.id !== chosen} />
        </div>
      </div>
    `;
  };
  return html`<${Loaded} from=${messages}>${body}<//>`;
}
