// CodeMirror, kept in step with a document.
import * as cm from "../../vendor/codemirror.js";
import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { useLatest } from "../hooks.js";
import { complete } from "./completion.js";

const SEVERITIES = { error: "error", warning: "warning", note: "info" };

/** `handle.current` has `select(span)`, `focus`, `undo` and `redo`. Lines and columns count from 1, and columns count characters. */
export function Editor(props) {
  const { doc, handle } = props;
  const { review } = doc;
  const latest = useLatest(props);
  const parent = useRef();
  const view = useRef();

  useLayoutEffect(() => {
    const editor = (view.current = new cm.EditorView({ parent: parent.current, doc: doc.text, extensions: extensions(latest) }));
    handle.current = {
      select([start, end]) {
        const [anchor, head] = [offset(editor.state.doc, end), offset(editor.state.doc, start)];
        editor.dispatch({ selection: { anchor, head }, effects: cm.EditorView.scrollIntoView(head, { y: "center" }) });
      },
      focus: () => editor.focus(),
      undo: () => cm.historyKeymap.find(({ key }) => key === "Mod-z").run(editor),
      redo: () => cm.historyKeymap.find(({ key }) => key === "Mod-y").run(editor),
    };
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const old = view.current.state.doc.toString();
    // Not as typing, so that each change from a form is a step of its own to undo.
    if (old !== doc.text) view.current.dispatch({ changes: difference(old, doc.text), userEvent: "form" });
  }, [doc.text]);

  useLayoutEffect(() => {
    const { state } = view.current;
    if (review?.text !== state.doc.toString()) return;
    const marks = review.problems.filter((problem) => problem.line).map(({ level, line, message }) => {
      const { from, to, text } = state.doc.line(Math.min(line, state.doc.lines));
      return { from: from + /^[\s-]*/.exec(text)[0].length, to, message, severity: SEVERITIES[level] };
    });
    // The list of problems may have grown over the line that is being typed.
    const effects = view.current.hasFocus ? cm.EditorView.scrollIntoView(state.selection.main.head) : [];
    view.current.dispatch(cm.setDiagnostics(state, marks), { effects });
  }, [review]);

  return html`<div class="editor" ref=${parent} />`;
}

function extensions(latest) {
  const { path, part } = latest.current.doc;
  const prose = /\.(md|markdown|txt)$/i.test(path);
  return [
    cm.EditorView.cspNonce.of(document.querySelector("script[nonce]").nonce),
    cm.EditorView.contentAttributes.of({ "aria-label": `Text of ${path}. Escape, then Tab, leaves the editor.` }),
    cm.EditorView.lineWrapping,
    cm.EditorView.decorations.of(hangingIndents),
    cm.EditorView.domEventHandlers({ beforeinput: typeOver }),
    cm.lineNumbers(),
    cm.highlightActiveLineGutter(),
    cm.history(),
    cm.drawSelection(),
    cm.search({ top: true }),
    prose ? [] : [part === "file" && /\.json\w?$/i.test(path) ? cm.json() : cm.yaml(), cm.indentOnInput(), cm.bracketMatching()],
    cm.syntaxHighlighting(cm.classHighlighter),
    cm.autocompletion({ icons: false, override: [(context) => complete(context, latest.current.vocabulary, cm.startCompletion)] }),
    cm.keymap.of([{ key: "Tab", run: cm.acceptCompletion }, ...cm.defaultKeymap, ...cm.searchKeymap, ...cm.historyKeymap, cm.indentWithTab]),
    cm.EditorView.updateListener.of(({ state, view, docChanged, selectionSet }) => {
      if (docChanged) latest.current.doc.edit(state.doc.toString());
      if (!selectionSet || !view.hasFocus) return;
      const { head } = state.selection.main;
      const line = state.doc.lineAt(head);
      latest.current.onCursor([line.number, [...line.text.slice(0, head - line.from)].length + 1]);
    }),
  ];
}

/** Left to join or split lines itself, Chromium copies inline styles about, which the page's policy forbids. */
function typeOver({ inputType, data }, view) {
  if (inputType !== "insertText" || !data || (view.state.selection.main.empty && !data.includes("\n"))) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

/** A wrapped line goes on at its own indent, since in YAML the indents are the structure. */
function hangingIndents({ state, viewport }) {
  const lines = [];
  for (let line, at = viewport.from; at <= viewport.to; at = line.to + 1) {
    line = state.doc.lineAt(at);
    lines.push(cm.Decoration.line({ attributes: { style: `--indent: ${/^[ -]*/.exec(line.text)[0].length}ch` } }).range(line.from));
  }
  return cm.Decoration.set(lines);
}

function offset(text, [number, column]) {
  if (number > text.lines) return text.length;
  const line = text.line(number);
  return line.from + [...line.text].slice(0, column - 1).join("").length;
}

/** The smallest one change, so that the cursor and the scroll stay where they are. */
function difference(old, text) {
  let from = 0;
  while (from < old.length && old[from] === text[from]) from++;
  let tail = 0;
  while (tail < Math.min(old.length, text.length) - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}
