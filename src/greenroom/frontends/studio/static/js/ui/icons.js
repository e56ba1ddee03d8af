import { html } from "../../vendor/preact.js";

const PATHS = {
  play: "M4 5h16v11H11l-4 4v-4H4z",
  why: "M9 18h6M10 21h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6z",
  write: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  people: "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM3 20c0-8 12-8 12 0M16 4.5c3 1 3 5 0 6M18 15c2 1 3 3 3 5",
  models: "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
  light: "M12 16a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M17.6 17.6L19 19M5 19l1.4-1.4M17.6 6.4L19 5",
  dark: "M20 14A8 8 0 0 1 10 4a8 8 0 1 0 10 10z",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  left: "M14 6l-6 6 6 6",
  right: "M10 6l6 6-6 6",
  again: "M19 12a7 7 0 1 1-2.5-5.4L19 9M19 4v5h-5",
  branch: "M7 4v16M7 15c0-5 10-1 10-7V5M14 7l3-3 3 3",
  remove: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  ok: "M5 13l4 4 10-10",
  stop: "M7 7h10v10H7z",
  history: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 7v5l3 2",
  import: "M12 4v11M7 10l5 5 5-5M5 20h14",
  run: "M7 5l12 7-12 7z",
  record: "M6 4h12v16l-6-4-6 4z",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  error: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 8v5M12 16v.1",
  note: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 11v5M12 8v.1",
  tree: "M3 12h6M9 6v12M9 6h5M9 18h5M14 3h7v6h-7zM14 15h7v6h-7z",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  text: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  more: "M5 12v.1M12 12v.1M19 12v.1M4.5 12a.5.5 0 1 0 1 0M11.5 12a.5.5 0 1 0 1 0M18.5 12a.5.5 0 1 0 1 0",
  menu: "M4 7h16M4 12h16M4 17h16",
};

export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}

export function IconButton({ icon, label, ...rest }) {
  return html`<button type="button" class="icon-button" aria-label=${label} title=${label} ...${rest}><${Icon} name=${icon} /></button>`;
}
