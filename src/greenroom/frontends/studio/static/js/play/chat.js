// The script so far, and the box to add to it.
import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { useEvery, useKeptFocus } from "../hooks.js";
import { IconButton } from "../ui/icons.js";
import { Quiet, Speech } from "../ui/pieces.js";
import { Empty, Loaded, Loading, Notice } from "../ui/states.js";
import { HiddenVersions, Line, Message } from "./message.js";
import { usePortrait } from "./portrait.js";

const PAGE = 50;
const SLOW_SECONDS = 10;
const AFTER_STAGE = { thought: "Thinking", theory: "Thinking", draft: "Thinking it over", reflect: "Thinking it over" };

export function Chat({ project, seat, talk }) {
  const { underway, messages } = talk;
  const [shown, setShown] = useState(PAGE);
  const portrait = usePortrait(project, seat.character);
  const scroller = useRef();
  const content = useKeptFocus(".line");
  const following = useRef(true);
  function follow() {
    if (following.current) scroller.current.scrollTop = scroller.current.scrollHeight;
  }
  useLayoutEffect(follow);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    [scroller, content].forEach((each) => observer.observe(each.current));
    return () => observer.disconnect();
  }, []);
  const onScroll = ({ target }) => (following.current = target.scrollHeight - target.scrollTop - target.clientHeight < 60);

  const answering = project.characters.find((each) => each.id === underway?.character) ?? seat.character;
  const speaking = underway && html`
    <${Line} speaker=${answering.name} kind="character" portrait=${answering === seat.character && portrait} aria-busy="true">
      ${underway.speech ? html`<${Speech} text=${underway.speech} />` : html`<${Waiting} stage=${underway.stage} />`}
    <//>
  `;
  const script = (all) => html`
    ${all.length > shown && html`<button class="button earlier" onClick=${() => setShown(shown + PAGE)}>Show earlier messages</button>`}
    ${!all.length && !underway && html`<${Empty} icon="play" title="The stage is yours"><p>Say something to ${seat.character.name}.</p><//>`}
    <ol role="log" aria-label="Messages">
      ${!underway && html`<${HiddenVersions} after=${null} talk=${talk} />`}
      ${all.slice(-shown).flatMap((message) => [
        message.id === underway?.replaces
          ? speaking
          : html`<${Message} key=${message.id} ...${{ project, message, seat, talk }} portrait=${message.speaker_id === seat.character.id && portrait} last=${message === all.at(-1)} />`,
        !underway && html`<${HiddenVersions} key="after ${message.id}" after=${message.id} talk=${talk} />`,
      ])}
      ${underway?.said && html`<${Line} speaker=${seat.player.name} kind="player"><${Speech} text=${underway.said} /><//>`}
      ${!underway?.replaces && speaking}
    </ol>
    ${!underway && html`<${Afterword} talk=${talk} name=${seat.character.name} last=${all.at(-1)} />`}
  `;
  return html`
    <section class="chat" aria-label="Chat">
      <div class="script" ref=${scroller} onScroll=${onScroll}>
        <div ref=${content}><${Loaded} from=${messages}>${script}<//></div>
      </div>
      <${Composer} seat=${seat} talk=${talk} onSend=${() => (following.current = true)} />
    </section>
  `;
}

function Waiting({ stage }) {
  const [slow, setSlow] = useState(false);
  useEvery(SLOW_SECONDS, () => setSlow(true));
  return html`
    <${Loading} label=${AFTER_STAGE[stage] ?? "Waiting in the wings"} />
    ${slow && html`<${Quiet}>A model may still be loading. The built-in ones are downloaded on first use, and the terminal shows how far they are.<//>`}
  `;
}

function Afterword({ talk, name, last }) {
  const { error, turn } = talk.outcome;
  const { forward, silent } = talk.messages.data.branches;
  const retry = last?.kind === "player" && html`<button class="button" disabled=${talk.busy} onClick=${() => talk.regenerate()}>${error ? "Try again" : "Ask for a reply"}</button>`;
  return html`
    <div class="stack afterword">
      ${error
        ? html`<${Notice} level=${error.status === 409 ? "note" : "error"} text=${error.message}>${retry}<//>`
        : retry && html`<${Notice} level="note" text=${silent.includes(last.id) ? `${name} says nothing.` : "No reply has come yet."}>${retry}<//>`}
      ${turn?.warnings.map((text) => html`<${Notice} level="warning" text=${text} />`)}
      ${forward &&
      html`<${Notice} level="note" text="What you say now starts a new branch. The old one is kept.">
        <button class="button" disabled=${talk.busy} onClick=${() => talk.rewind(forward)}>Go forward again</button>
      <//>`}
    </div>
  `;
}

function Composer({ seat, talk, onSend }) {
  const [text, setText] = [talk.unsent, talk.setUnsent];
  const box = useRef();
  const ready = text?.trim() && !talk.busy && talk.messages.data;

  function submit(event) {
    event.preventDefault();
    if (!ready) return;
    onSend();
    setText(null);
    box.current.focus();
    talk.send(text.trim());
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
    if (event.key === "Escape" && talk.underway) talk.stop();
  }
  return html`
    <form class="composer" onSubmit=${submit}>
      <textarea
        ref=${box}
        rows="1"
        dir="auto"
        aria-label="Your message"
        placeholder=${`Say something to ${seat.character.name}`}
        value=${text ?? ""}
        onInput=${(event) => setText(event.target.value)}
        onKeyDown=${onKeyDown}
      />
      ${talk.underway
        ? html`<${IconButton} key="stop" icon="stop" label="Stop" onClick=${talk.stop} />`
        : html`<${IconButton} key="send" icon="up" label="Send" type="submit" disabled=${!ready} />`}
    </form>
  `;
}
