export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const moment = (at) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const baseName = (path) => path.split("/").pop();
export const classes = (...names) => names.filter(Boolean).join(" ");

export function actionText({ type, ...parameters }) {
  return [type, ...Object.entries(parameters).map(([name, value]) => `${name}=${shown(value)}`)].join(" ");
}

const bare = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

/** Whether each word of the search is in one of the texts, whatever its letter case and accents. */
export const matches = (search, ...texts) => bare(search).split(/\s+/).every((word) => bare(texts.join(" ")).includes(word));

/** Each person's name by id, with the id where two share a name. */
export function toldApart(people) {
  const byName = Map.groupBy(people, (each) => each.name);
  return new Map(people.map(({ id, name }) => [id, byName.get(name).length > 1 && id !== name ? `${name} (${id})` : name]));
}

/** A name that any system takes for a file. Many scripts write their vowels as marks. */
export function fileStem(name) {
  return name.normalize().toLowerCase().replace(/[^\p{L}\p{M}\p{N}\u200c\u200d]+/gu, "-").replace(/^-|-$/g, "") || "untitled";
}
