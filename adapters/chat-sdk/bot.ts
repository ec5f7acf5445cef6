import type { ChannelHost } from "../../src/channel/index.ts";
import type { Platform } from "./platforms/platform.ts";
import type { Recent } from "./recent.ts";
import type { Routes } from "./routes.ts";
import type { ChatSdkAdapter } from "./sdk.ts";
import type { SdkState } from "./state.ts";
import type { Writes } from "./writes.ts";

/** What the bridge's parts share while one adapter is connected to one gateway. */
export interface Bot {
  sdk: ChatSdkAdapter;
  platform: Platform;
  host: ChannelHost;
  routes: Routes;
  state: SdkState;
  recent: Recent;
  writes: Writes;
}
