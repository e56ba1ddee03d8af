// Every request to the server.
import { session } from "./session.js";
import { store } from "./store.js";

/** With no `status`, the connection failed. */
class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Whether the last request went unanswered. When one is answered again, the window gets a "reconnect" event. */
export const serverIsAway = store(false);

export const worldPath = (world) => `worlds/${encodeURIComponent(world)}`;
export const conversationPath = ({ world, conversation }) =>
  `${worldPath(world)}/conversations/${encodeURIComponent(conversation)}`;
export const messagePath = (place, id) => `${conversationPath(place)}/messages/${encodeURIComponent(id)}`;

export function queryString(values = {}) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** A browser takes these two for steps of a path, however they are escaped, and would ask for something else. */
export const isDots = (name) => name === "." || name === "..";

export async function request(method, path, { query, body } = {}) {
  if (path.split("/").some(isDots)) throw new Error("A browser cannot ask for anything that is named . or ..");
  const isJson = body !== undefined && !(body instanceof Blob);
  const token = session.token.get();
  const response = await fetch(`v1/${path}${queryString(query)}`, {
    method,
    headers: {
      Authorization: `Bearer ${token}`,
      ...(body && { "Content-Type": isJson ? "application/json" : "application/octet-stream" }),
    },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    serverIsAway.set(true);
    throw new ApiError("That did not reach the server.");
  });
  if (serverIsAway.get()) {
    serverIsAway.set(false);
    dispatchEvent(new Event("reconnect"));
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  // A late refusal may be of a token that has since been given up.
  const refused = response.status === 401 && token && token === session.token.get();
  if (refused) session.end("This server does not know your token. It may be serving another project.");
  throw new ApiError(error?.message ?? `The server answered ${response.status}.`, response.status);
}

async function json(method, path, options) {
  return (await request(method, path, options)).json();
}

export const api = {
  get: (path, query) => json("GET", path, { query }),
  post: (path, body, query) => json("POST", path, { body, query }),
  put: (path, body) => json("PUT", path, { body }),
  patch: (path, body) => json("PATCH", path, { body }),
  delete: (path, query) => json("DELETE", path, { query }),
  list: async (path, query) => (await api.get(path, query)).items,

  /** Takes a turn, calls `onEvent(name, data)` as it goes, and gives its result. */
  async stream(path, body, onEvent) {
    const response = await request("POST", path, { body: { ...body, stream: true, stages: true } });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (;;) {
      const { value, done } = await reader.read().catch(() => ({ done: true }));
      if (done) throw new ApiError("The connection broke before the reply was finished.");
      const frames = (unread + value).split(/\r?\n\r?\n/);
      unread = frames.pop();
      for (const frame of frames) {
        const name = /(?:^|\n)event: ?(\w+)/.exec(frame)?.[1];
        if (!name) continue;
        const data = JSON.parse(/(?:^|\n)data: ?([^\n]*)/.exec(frame)[1]);
        if (name === "error") throw new ApiError(data.error.message, data.status);
        if (name === "result") return data;
        onEvent(name, data);
      }
    }
  },
};
