// The scenario's vars, and its state, which can be edited.
import { html } from "../../vendor/preact.js";
import { api, conversationPath } from "../api.js";
import { attempt, useKeptFocus } from "../hooks.js";
import { submitted } from "../ui/forms.js";
import { IconButton } from "../ui/icons.js";
import { Meter, Section } from "../ui/pieces.js";
import { parsed, written } from "../values.js";

const ANSWERS = { yes: "YES", true: "YES", no: "NO", false: "NO" };

/** `answers` are the keys under which the tree's questions look for an answer, which has one spelling. */
export function StateEditor({ seat, vars, state, answers, onChanged }) {
  const rows = useKeptFocus(".state-row");
  const edit = (changes) =>
    attempt(async () => {
      await api.patch(`${conversationPath(seat)}/state`, { character: seat.character.id, player: seat.player.id, ...changes });
      await onChanged();
    });
  function set(key, text) {
    const word = text.trim().toLowerCase();
    const isAnswer = (answers.includes(key) || ["YES", "NO"].includes(state[key])) && Object.hasOwn(ANSWERS, word);
    return edit({ values: { [key]: isAnswer ? ANSWERS[word] : parsed(text) } });
  }
  const add = submitted(async ({ key, value }, form) => (await set(key.trim(), value)) && form.reset());

  return html`
    <${Section} title="Vars and state">
      ${Object.entries(vars).map(
        ([name, value]) => html`<div class="gauge"><code>${name}</code><${Meter} share=${value / 100} label=${name} /><span>${value < 0 ? "hidden" : value}</span></div>`,
      )}
      <div class="state" ref=${rows}>
        ${Object.entries(state).map(
          ([key, value]) => html`
            <div class="state-row" key=${`${key}=${written(value)}`}>
              <code>${key}</code>
              <input aria-label=${`Value of ${key}`} defaultValue=${written(value)} onChange=${(event) => set(key, event.target.value)} />
              <${IconButton} icon="close" label=${`Remove ${key}`} onClick=${() => edit({ remove: [key] })} />
            </div>
          `,
        )}
        <form class="state-row" onSubmit=${add}>
          <input name="key" aria-label="New key" placeholder="key" required autocomplete="off" />
          <input name="value" aria-label="New value" placeholder="value" required autocomplete="off" />
          <${IconButton} icon="add" label="Add to the state" type="submit" />
        </form>
      </div>
    <//>
  `;
}
