// One conversation: its live messages, the turn under way, and all that changes them.
import { useEffect, useState } from "../../vendor/preact.js";
import { api, conversationPath, messagePath } from "../api.js";
import { attempt, useEvent, useEvery, useLoad } from "../hooks.js";
import { projectKey } from "../seat.js";
import { kept, useKept } from "../store.js";

/** The live messages. The list also has `branches`: its forks, what was edited, and how far it had got. */
export async function loadMessages({ world, conversation }) {
  const [found, branches] = await Promise.all([api.list(`${conversationPath({ world, conversation })}/messages`), api.get("authoring/branches", { world, conversation })]);
  return Object.assign(found, { branches });
}

export function useConversation(project, seat) {
  const path = conversationPath(seat);
  const pair = { character: seat.character.id, player: seat.player, private: true };
  // In a group, whoever is named answers, or else whoever spoke last.
  const speakers = seat.company?.length > 1 ? { ...pair, character: undefined, present: seat.company } : pair;
  const messages = useLoad(async () => {
    const found = await loadMessages(seat);
    // Only as it opens: later, an empty conversation is the author's own doing.
    const isNew = !found.length && !found.branches.forward && messages.data === undefined;
    return isNew && (await api.post(`${path}/greet`, { ...pair, fresh: true })) ? loadMessages(seat) : found;
  }, []);
  // `said` is the player's text, `replaces` a reply that is being written again, and `stages` is by name.
  const [underway, setUnderway] = useState(null);
  const [outcome, setOutcome] = useState({});
  const [changing, setChanging] = useState(false);
  useEvent("focus", () => underway || messages.reload());
  useEvent("reconnect", () => outcome.error?.status === 0 && setOutcome({}));

  const unsentKey = projectKey(project, `unsent:${path}`);
  const [unsent, setUnsent] = useKept(unsentKey, "");

  // A turn goes on through a reload or a visit to another view, so the message that it began from is noted.
  const unfinishedKey = projectKey(project, `unfinished:${path}`);
  const last = messages.data?.at(-1);
  const leftUnfinished = last && !underway && last.id === kept.read(unfinishedKey);
  // Sent again under its id, a message waits for the reply that is being written. Another reply cannot be joined.
  useEffect(() => {
    if (leftUnfinished && last.kind === "player") takeTurn("messages", { ...speakers, id: last.id, text: last.text });
  }, [messages.data === undefined]);
  useEvery(3, () => leftUnfinished && messages.reload());

  /** Gives whether the server heard it. */
  async function takeTurn(route, body, start) {
    let [turn, heard] = [{ speech: "", stages: {}, ...start }, false];
    setOutcome({});
    setUnderway(turn);
    try {
      const result = await api.stream(`${path}/${route}`, body, (event, data) => {
        heard = true;
        if (event === "heard") kept.write(unfinishedKey, route === "messages" ? data.id : last.id);
        if (event === "speaker") turn = { ...turn, speech: "", character: data.character };
        if (event === "speech") turn = { ...turn, speech: turn.speech + data.text };
        if (event === "stage") turn = { ...turn, stages: { ...turn.stages, [data.name]: data.output }, stage: data.name };
        setUnderway(turn);
      });
      kept.write(unfinishedKey, null);
      setOutcome({ turn: result });
    } catch (error) {
      if (error.status) kept.write(unfinishedKey, null);
      setOutcome({ error });
    }
    await messages.reload();
    setUnderway(null);
    return heard;
  }

  /** Until it ends, the messages on show are not the server's, so nothing else may be done to them. */
  async function alone(work) {
    setChanging(true);
    const worked = await attempt(work);
    setChanging(false);
    return worked;
  }
  const change = (work) =>
    alone(async () => {
      await work();
      kept.write(unfinishedKey, null);
      setOutcome({});
      await messages.reload();
    });
  /** What the server did not hear goes back into the box, before whatever has been typed since. */
  async function send(text) {
    const heard = await takeTurn("messages", { ...speakers, text }, { said: text });
    if (!heard) setUnsent([text, kept.read(unsentKey)].filter(Boolean).join("\n"));
  }
  const rewind = (to) => api.post("authoring/rewind", { world: seat.world, conversation: seat.conversation, to });

  return {
    messages,
    underway,
    busy: changing || Boolean(underway),
    outcome,
    unsent,
    setUnsent,
    send,
    stop: () => attempt(() => api.post(`${path}/cancel`, { keep: true })),
    regenerate: (reply) => takeTurn("regenerate", { id: reply?.id }, { replaces: reply?.id }),
    edit: (id, text) => change(() => api.patch(messagePath(seat, id), { text })),
    revert: (id) => change(() => api.post(`${messagePath(seat, id)}/revert`, {})),
    remove: (id) => change(() => api.delete(messagePath(seat, id))),
    rewind: (id) => change(() => rewind(id)),
    /** Says something else in place of a message, and keeps the old line as another branch. */
    branch: (id, text) =>
      alone(async () => {
        await rewind(messages.data[messages.data.findIndex((message) => message.id === id) - 1]?.id ?? null);
        await messages.reload();
        await send(text);
      }),
  };
}
