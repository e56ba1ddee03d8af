import { useEffect } from "../../vendor/preact.js";
import { request } from "../api.js";
import { useLoad } from "../hooks.js";

/** An address for the character's picture, if it has one. It is fetched, since an <img> cannot send the token. */
export function usePortrait(project, { id, file }) {
  const { data } = useLoad(async () => {
    if (!/\.png$/i.test(file) && !project.files.some(({ path }) => path === `characters/${id}.png`)) return null;
    const response = await request("GET", `authoring/characters/${encodeURIComponent(id)}/portrait`);
    return URL.createObjectURL(await response.blob());
  }, [id]);
  useEffect(() => () => data && URL.revokeObjectURL(data), [data]);
  return data;
}
