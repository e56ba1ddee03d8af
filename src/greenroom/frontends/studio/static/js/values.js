// Reading and changing plain data by a path of keys.
export const valueAt = (value, path) => path.reduce((inner, key) => inner?.[key], value);

export const isTable = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** A copy with `inner` at the path. Undefined removes it, and any table that is left empty. */
export function withValue(value, [key, ...rest], inner) {
  if (key === undefined) return inner;
  const copy = { ...(isTable(value) && value) };
  const next = withValue(copy[key], rest, inner);
  if (next === undefined || (rest.length && !Object.keys(next).length)) delete copy[key];
  else copy[key] = next;
  return copy;
}

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** `3` is a number, `true` a boolean and `"3"` text. What is not JSON is text. */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export const written = (value) => (typeof value === "string" && parsed(value) === value && !value.includes("\n") ? value : JSON.stringify(value));
