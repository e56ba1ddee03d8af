// An open file: its text, what is on disk, and what the checker makes of it.
import { useEffect, useRef, useState } from "../../vendor/preact.js";
import { api } from "../api.js";
import { useEvent, useLatest } from "../hooks.js";
import { same } from "../values.js";
import { draftsOf, replaceDraft } from "./drafts.js";

const PAUSE_MS = 250;

/** A file that was deleted opens as an empty one, if there is unsaved text for it. */
export async function openFile(project, path, part) {
  try {
    return await api.get("authoring/file", { path, part });
  } catch (error) {
    const draft = draftsOf(project, path).at(-1);
    if (error.status !== 404 || !draft) throw error;
    return { path, part: draft.part, parts: [draft.part], text: "", digest: null };
  }
}

/**
 * `base` is the digest that the text began from. The two are in `conflict` once the disk has moved on from it.
 * `pending` is what a form has changed and the server has yet to write into the text.
 * `review.text` is what was checked. While that cannot be read, the last `review.tree` stays, marked `stale`.
 */
export function useDocument(project, opened) {
  const { path, part } = opened;
  const draft = useRef(draftsOf(project, path, part).at(-1));
  const [state, setState] = useState(() => ({ disk: opened, text: opened.text, base: opened.digest, pending: [], ...draft.current }));
  const now = useLatest(state);
  const set = (changes) => setState((now.current = { ...now.current, ...changes }));

  function update(changes) {
    const { text, disk, pending, base } = { ...now.current, ...changes };
    const clean = text === disk.text && !pending.length;
    set({ ...changes, base: clean ? disk.digest : base });
    replaceDraft(project, draft.current, (draft.current = clean ? null : { path, part, text, base, pending }));
  }

  const reviewOf = (text, found) => ({ ...found, text, tree: found.tree ?? now.current.review?.tree, stale: !found.tree });
  async function check() {
    const { text, review } = now.current;
    if (review?.text === text && !review.failed) return review;
    const found = await api.post("authoring/review", { path, part, text }).catch((error) => ({
      failed: true,
      problems: [{ level: "warning", message: `The text could not be checked. ${error.message}`, line: null }],
    }));
    if (now.current.text !== text) return check();
    set({ review: reviewOf(text, found) });
    return now.current.review;
  }
  useEffect(() => {
    const timer = setTimeout(() => (check(), flush()), state.review ? PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [state.text]);
  useEvent("reconnect", () => (check(), flush()));

  // One change to the text at a time, since each begins from the last one's result.
  const queue = useRef(Promise.resolve());
  function inTurn(work) {
    const done = queue.current.then(work);
    queue.current = done.catch(() => {});
    return done;
  }

  /** Gives false if the text was typed in meanwhile. */
  async function write(changes) {
    const { text } = now.current;
    const result = await api.post("authoring/rewrite", { path, part, text, changes });
    if (now.current.text !== text) return false;
    const pending = now.current.pending.filter((each) => !changes.includes(each));
    update({ text: result.text, review: reviewOf(result.text, result.review), pending, refusal: null });
    return true;
  }

  const flush = () =>
    inTurn(async () => {
      while (now.current.pending.length) await write(now.current.pending);
    }).catch((error) => set({ refusal: error }));

  async function refresh() {
    const before = now.current.disk;
    const disk = await openFile(project, path, part);
    // A save may have ended meanwhile.
    if (now.current.disk !== before || disk.digest === before.digest) return;
    update(now.current.text === before.text ? { disk, text: disk.text, base: disk.digest } : { disk });
  }
  useEvent("focus", () => refresh().catch(() => {}));

  /** Gives false if the file was changed elsewhere. */
  async function save(over) {
    await flush();
    const { text, base, pending, refusal } = now.current;
    if (pending.length && refusal) throw refusal;
    try {
      const disk = await api.put("authoring/file", { path, part, text, base: over === undefined ? base : over });
      // A card lays its text out afresh, but never over what was typed during the save.
      update({ disk, base: disk.digest, text: now.current.text === text ? disk.text : now.current.text });
      return true;
    } catch (error) {
      if (error.status !== 409) throw error;
      await refresh();
      return false;
    }
  }

  const dirty = state.text !== state.disk.text || state.pending.length > 0;
  return {
    ...state,
    path,
    part,
    dirty,
    draft: draft.current,
    conflict: dirty && state.base !== state.disk.digest,
    save,
    edit: (text) => text !== now.current.text && update({ text }),
    /** For a box that is being typed in. The change is kept as a draft at once, and reaches the text soon after. */
    set(at, value) {
      update({ pending: [...now.current.pending.filter((each) => !same(each.at, at)), { at, value }] });
      flush();
    },
    dropPending: () => update({ pending: [], refusal: null }),
    /** `changesFor` is given the review of the text as it then is, and gives `changes`, each `{at, value}`, and what to do `then`. */
    rewrite: (changesFor) =>
      inTurn(async () => {
        const review = await check();
        if (review.data == null) throw new Error(review.problems[0]?.message ?? "The text cannot be read.");
        const { changes, then } = changesFor(review);
        if (!(await write(changes))) throw new Error("The text changed meanwhile. Try again.");
        then?.();
      }),
  };
}
