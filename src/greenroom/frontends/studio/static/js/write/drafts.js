// Unsaved text. The browser keeps it, so leaving the page loses nothing.
import { projectKey } from "../seat.js";
import { kept, store } from "../store.js";
import { same } from "../values.js";

const changes = store();
// What the browser had no room for. It lasts until the page is closed, which is then questioned.
const overflow = new Map();
addEventListener("beforeunload", (event) => overflow.size && event.preventDefault());
addEventListener("storage", () => changes.set());

/** The oldest first. A draft is `{path, part, text, base, pending}`. */
export function allDrafts(project) {
  const key = projectKey(project, "drafts");
  return overflow.get(key) ?? kept.read(key) ?? [];
}

export function setDrafts(project, drafts) {
  const key = projectKey(project, "drafts");
  if (kept.write(key, drafts)) overflow.delete(key);
  else overflow.set(key, drafts);
  changes.set();
}

export const draftsOf = (project, path, part) => allDrafts(project).filter((each) => each.path === path && (!part || each.part === part));

/** Puts `draft`, or nothing, in the place of `last`. If another tab has changed that one since, it stays too. */
export function replaceDraft(project, last, draft) {
  setDrafts(project, [...allDrafts(project).filter((each) => !same(each, last)), ...(draft ? [draft] : [])]);
}

export function moveDrafts(project, from, to) {
  setDrafts(project, allDrafts(project).map((each) => (each.path === from ? { ...each, path: to } : each)));
}

export function useDrafts(project) {
  changes.use();
  return allDrafts(project);
}
