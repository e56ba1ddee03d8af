// Where the author sits: which world, character, player and conversation. Every view shares it.
import { isDots } from "./api.js";
import { useKept } from "./store.js";

export const projectKey = (project, name) => `${project.folder ?? "example"}:${name}`;

export function useSeat(project) {
  const [chosen, keep] = useKept(projectKey(project, "seat"), {});
  const seat = { world: "default", player: { id: "Player", name: "Player" }, ...chosen };
  if (isDots(seat.world)) seat.world = "default";
  return {
    ...seat,
    /** A conversation belongs to its world, and is usually with one character and player. */
    move: (changes) => void keep({ ...seat, conversation: null, ...changes }),
  };
}
