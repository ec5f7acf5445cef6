import { unescapeId } from "../identity/keys.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";

/** What a person would call a session. An id stands in only for a name that no message has brought. */
export interface Title {
  name: string;
  /** The topic or thread, in a room. */
  topic: string | null;
  username: string | null;
}

const WITHIN_ROOM = /^(.*):(topic|thread):([^:]+)$/;

export function titleOf({ directory }: Needs<"directory">, key: string, { origin }: Row): Title {
  if (key === directory.mainKey) return { name: "Main session", topic: null, username: null };
  const written = key.split(":").slice(2).join(":");
  const [, place = written, kind, id] = WITHIN_ROOM.exec(written) ?? [];
  const words = place.split(":").filter((word) => word !== "direct");
  return {
    name: origin?.label ?? words.map(unescapeId).join(" "),
    topic: origin?.topic ?? (kind ? `${kind} ${unescapeId(id!)}` : null),
    username: origin?.username ?? null,
  };
}
