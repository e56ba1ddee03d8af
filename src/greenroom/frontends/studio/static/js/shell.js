// The frame around every view.
import { html, useEffect, useErrorBoundary, useLayoutEffect, useRef } from "../vendor/preact.js";
import { api, serverIsAway } from "./api.js";
import { FirstProject } from "./first-project.js";
import { useEvent, useEvery, useLoad } from "./hooks.js";
import { Models } from "./models/view.js";
import { People } from "./people/view.js";
import { Play } from "./play/view.js";
import { link, route } from "./route.js";
import { useSeat } from "./seat.js";
import { session } from "./session.js";
import { useKept } from "./store.js";
import { Icon, IconButton } from "./ui/icons.js";
import { Failed, Loaded, Notice } from "./ui/states.js";
import { Why } from "./why/view.js";
import { DropZone } from "./write/importing.js";
import { Write } from "./write/view.js";

const VIEWS = { play: ["Play", Play], why: ["Why", Why], write: ["Write", Write], people: ["People", People], models: ["Models", Models] };
const AWAY = "The server does not answer. Start `greenroom studio` again, and this page carries on. Unsent and unsaved text is kept.";

export function Shell() {
  const { view: wanted, params } = route.use();
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "play";
  const project = useLoad(() => api.get("authoring/project"), []);
  const main = useRef();
  // Files may have changed in another editor meanwhile.
  useEvent("focus", project.reload);
  const away = serverIsAway.use();
  useEvery(2, () => away && project.reload());
  useEffect(() => void (document.title = `${VIEWS[view][0]} · Greenroom`), [view]);

  return html`
    <button class="button skip" onClick=${() => main.current.focus()}>Skip to the page</button>
    <header class="bar">
      <a class="brand" href=${link("play")}><img src="studio/icon.svg" alt="" width="34" height="34" />Greenroom</a>
      <nav aria-label="Views">
        ${Object.entries(VIEWS).map(
          ([id, [title]]) => html`<a href=${link(id)} aria-current=${id === view ? "page" : null}><${Icon} name=${id} />${title}</a>`,
        )}
      </nav>
      <span class="bar-project" title=${project.data?.folder}>${project.data?.name}</span>
      <${ThemeSwitch} />
      <${IconButton} icon="leave" label="Sign out" onClick=${session.signOut} />
    </header>
    ${away && html`<${Notice} level="error" text=${AWAY} />`}
    ${project.data && !project.data.folder && html`<${FirstProject} project=${project.data} />`}
    <main ref=${main} tabindex="-1">
      <${Loaded} from=${project}>
        ${(data) => html`<${View} key=${view} view=${view} params=${params} project=${{ ...data, reload: project.reload }} />`}
      <//>
    </main>
  `;
}

function View({ view, params, project }) {
  const seat = useSeat(project);
  const [error, retry] = useErrorBoundary((fault) => console.error(fault));
  if (error) return html`<${Failed} error=${error} retry=${retry} />`;
  return html`<${VIEWS[view][1]} project=${project} seat=${seat} params=${params} /><${DropZone} project=${project} />`;
}

function ThemeSwitch() {
  const [chosen, choose] = useKept("theme", null);
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = chosen ?? ""), [chosen]);
  return html`<${IconButton} icon=${other} label=${`Switch to ${other}`} onClick=${() => choose(other === system ? null : other)} />`;
}
