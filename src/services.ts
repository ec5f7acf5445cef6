import type { Directory } from "./identity/directory.ts";
import type { LinkOffers } from "./identity/link-offers.ts";
import type { PairingRequests } from "./identity/pairing-requests.ts";
import type { Schedule } from "./actions/schedule.ts";
import type { Models } from "./agent/models.ts";
import type { Workspace } from "./agent/prompt.ts";
import type { ToolSource } from "./agent/tool-source.ts";
import type { Clock } from "./base/clock.ts";
import type { Logger, Secrets } from "./base/log.ts";
import type { Config } from "./config/schema.ts";
import type { Overheard } from "./context/overheard.ts";
import type { Channels } from "./delivery/channels.ts";
import type { Failures } from "./delivery/failures.ts";
import type { Languages } from "./language/languages.ts";
import type { ReplyHooks } from "./replies/reply-hooks.ts";
import type { Histories } from "./store/histories.ts";
import type { Lanes } from "./store/lanes.ts";
import type { Store } from "./store/port.ts";

/** The parts of a gateway that turns, commands and the operator work with. */
export interface Services {
  config: Config;
  stateDir: string;
  clock: Clock;
  log: Logger;
  secrets: Secrets;
  store: Store;
  lanes: Lanes;
  histories: Histories;
  directory: Directory;
  pairingRequests: PairingRequests;
  linkOffers: LinkOffers;
  languages: Languages;
  channels: Channels;
  overheard: Overheard;
  failures: Failures;
  replyHooks: ReplyHooks;
  schedule: Schedule;
  models: Models;
  workspace: Workspace;
  /** The MCP servers, from the start on, if the config has any. */
  toolSource?: ToolSource;
  /** Aborts when the gateway begins to close. */
  closing: AbortSignal;
}

/** The few parts that a module works with. */
export type Needs<Name extends keyof Services> = Pick<Services, Name>;
