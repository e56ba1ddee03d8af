// Write: the project's files, and the one that is open.
import { html, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { useEvent, useLoad } from "../hooks.js";
import { projectKey } from "../seat.js";
import { kept } from "../store.js";
import { Empty } from "../ui/states.js";
import { Checks } from "./checks.js";
import { Declared } from "./declared.js";
import { Desk } from "./desk.js";
import { FileList } from "./files.js";
import { Rehearsals } from "./rehearsals.js";

const PAGES = { rehearsals: Rehearsals, checks: Checks, actions: Declared, groups: Declared };

export function Write({ project, seat, params }) {
  const [browsing, setBrowsing] = useState(false);
  // Asks no model, so that coverage can follow every save.
  const run = useLoad(() => api.post("authoring/rehearsals/run", undefined, { judge: false }), []);
  useEvent("focus", run.reload);
  const paths = project.files.map((file) => file.path);
  const usual = [kept.read(projectKey(project, "file")), ...project.characters.map((each) => each.scenario), ...paths];
  const page = Object.hasOwn(PAGES, params.show) ? params.show : null;
  const path = page ? null : (params.path ?? usual.find((each) => paths.includes(each)));
  const shared = { project, run, onBrowse: () => setBrowsing(true) };

  return html`
    <div class="write ${browsing || (!path && !page) ? "browsing" : ""}">
      <${FileList} project=${project} current=${path} shown=${page} onPick=${() => setBrowsing(false)} />
      <div class="write-main">
        ${page
          ? html`<${PAGES[page]} key=${page} kind=${page} ...${shared} />`
          : path
            ? html`<${Desk} key="${path}#${params.part}" ...${{ ...shared, seat, path, params }} />`
            : html`<${Empty} icon="write" title="A blank page"><p>Make a character with New, or drop a card anywhere on this page.</p><//>`}
      </div>
    </div>
  `;
}
