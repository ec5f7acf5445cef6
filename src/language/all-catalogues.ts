// Loaded only to check the config's `messages`, and by the tests and the docs.
import { words as approvals } from "../approvals/messages/index.ts";
import { words as adapters } from "../channel/messages/index.ts";
import { words as commands } from "../commands/messages/index.ts";
import { words as files } from "../context/messages/index.ts";
import { words as delivery } from "../delivery/messages/index.ts";
import { words as identity } from "../identity/messages/index.ts";
import { words as inbox } from "../inbox/messages/index.ts";
import { words as replies } from "../replies/messages/index.ts";
import { words as search } from "../search/messages/index.ts";
import { words as turn } from "../turn/messages/index.ts";
import type { Catalogue } from "./catalogue.ts";

export const ALL_CATALOGUES: readonly Catalogue[] = [
  // One line each, so that two changes seldom touch the same line.
  commands,
  approvals,
  adapters,
  search,
  identity,
  delivery,
  turn,
  inbox,
  files,
  replies,
];
