import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { toast } from "./ui/toasts.js";

/** Loads afresh when `inputs` change. During `reload` the old data stays. Only the newest answer counts, and ends the wait. */
export function useLoad(load, inputs) {
  const [, redraw] = useState();
  const newest = useLatest(load);
  const state = useMemo(() => {
    let asked;
    const loaded = {
      data: undefined,
      error: null,
      reload() {
        const mine = Promise.resolve()
          .then(newest.current)
          .then((data) => ({ data, error: null }), (error) => ({ error }))
          .then((found) => {
            if (mine !== asked) return asked;
            Object.assign(loaded, found);
            redraw({});
          });
        return (asked = mine);
      },
    };
    return loaded;
  }, inputs);
  useLayoutEffect(() => void state.reload(), [state]);
  useEvent("reconnect", () => state.error && state.reload());
  return state;
}

/** For callbacks that outlive the render that made them. */
export function useLatest(value) {
  const latest = useRef();
  latest.current = value;
  return latest;
}

export function useEvent(name, handle) {
  const latest = useLatest(handle);
  useLayoutEffect(() => {
    const listener = (event) => latest.current(event);
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, [name]);
}

/** Repeats `work` while the page is in sight, each time after the last has ended. */
export function useEvery(seconds, work) {
  const latest = useLatest(work);
  useEffect(() => {
    let timer;
    const again = async () => {
      if (timer && !document.hidden) await latest.current();
      if (timer !== null) timer = setTimeout(again, seconds * 1000);
    };
    again();
    return () => (clearTimeout(timer), (timer = null));
  }, [seconds]);
}

export function useWidth() {
  const element = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => requestAnimationFrame(() => setWidth(entry.contentRect.width)));
    observer.observe(element.current);
    setWidth(element.current.clientWidth);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}

/**
 * Gives a ref for a list whose `rows` are replaced as they are used. The keyboard keeps its place:
 * on the control with the same label in the new row, or else on that row.
 */
export function useKeptFocus(rows) {
  const list = useRef();
  const place = useRef();
  const all = () => [...list.current.querySelectorAll(rows)];
  useEvent("pointerdown", () => (place.current = null));
  useEvent("focusin", ({ target }) => {
    if (target.matches(rows)) return;
    const index = all().indexOf(target.closest(rows));
    place.current = index >= 0 && target.matches(":focus-visible") ? { index, label: target.ariaLabel } : null;
  });
  useLayoutEffect(() => {
    const observer = new MutationObserver(() => {
      const row = place.current && all()[place.current.index];
      if (!row || !document.activeElement.matches(`body, :disabled, ${rows}`)) return;
      const control = [...row.querySelectorAll(":enabled[aria-label]")].find((each) => each.ariaLabel === place.current.label);
      row.tabIndex = -1;
      (control ?? row).focus({ preventScroll: true });
    });
    observer.observe(list.current, { subtree: true, childList: true, attributeFilter: ["disabled"] });
    return () => observer.disconnect();
  }, []);
  return list;
}

/** Gives `[run, busy]`. A failure is shown as a toast. */
export function useAction(work) {
  const [busy, setBusy] = useState(false);
  async function run(...given) {
    if (busy) return;
    setBusy(true);
    await attempt(() => work(...given));
    setBusy(false);
  }
  return [run, busy];
}

/** Work that is `run` on request. Its `data`, `error` and time show only for as long as `inputs` are what it was run with. */
export function useTrial(work, inputs) {
  const [last, setLast] = useState({});
  const key = JSON.stringify(inputs);
  async function run() {
    const mine = { key, busy: true };
    setLast(mine);
    const outcome = await work().then((data) => ({ data }), (error) => ({ error }));
    setLast((now) => (now === mine ? { key, at: new Date(), ...outcome } : now));
  }
  return { ...(last.key === key && last), run };
}

/** Gives whether it worked. */
export async function attempt(work) {
  try {
    await work();
    return true;
  } catch (error) {
    // The shell tells of a lost server for as long as that is true, so that toast need not stay.
    toast(error.message, error.status === 0 ? "warning" : "error");
    return false;
  }
}
