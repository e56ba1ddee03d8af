// Puts a question to the judge, about the chat in Play. Nothing is stored.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { counted, percent } from "../format.js";
import { useTrial } from "../hooks.js";
import { Field } from "../ui/forms.js";
import { Loading, Notice } from "../ui/states.js";
import { answerWord } from "./face.js";

/** `chat` is anything that changes when the chat does. */
export function TryQuestion({ seat, character, question, statement, chat }) {
  const [line, setLine] = useState("");
  const { world, conversation, player } = seat;
  const body = { world, conversation, player, character, question: question ?? "", statement, line };
  const trial = useTrial(() => api.post("authoring/questions", body), [body, chat]);
  const answer = trial.data;
  const onKeyDown = (event) => event.key === "Enter" && (event.preventDefault(), trial.run());
  return html`
    <div class="trial">
      <div class="cells">
        <${Field} label="Try it on the chat in Play, and then on this line">
          <input dir="auto" aria-label="A line to try" placeholder="Something the player might say" value=${line} onInput=${({ target }) => setLine(target.value)} onKeyDown=${onKeyDown} />
        <//>
        <button type="button" class="button" onClick=${trial.run}>Ask the judge</button>
      </div>
      <div role="status">
        ${trial.busy && html`<${Loading} label="The judge is reading" />`}
        ${trial.error && html`<${Notice} level="error" text=${trial.error.message} />`}
        ${answer &&
        html`<p>
          <span class="tag ${answerWord(answer.value)}">${answerWord(answer.value)}</span> ${answer.question}${" "}
          <small>${[answer.confidence != null && `${percent(answer.confidence)} sure`, answer.note, `from ${counted(answer.messages, "message")}`].filter(Boolean).join(" · ")}</small>
        </p>`}
      </div>
    </div>
  `;
}
