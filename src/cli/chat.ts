import { HawserError } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { Conversation } from "./chat/conversation.ts";
import { InteractiveChat } from "./chat/interactive.ts";
import { PipedChat } from "./chat/piped.ts";
import { gatewayFor } from "./operate.ts";
import { logger } from "./output.ts";
import type { Setup } from "./setup.ts";
import type { RunningGateway } from "./start.ts";

const LINGER_MS = 500;

/** A conversation in the terminal, with the running gateway or else with one that lasts as long as it does. */
export async function chat(setup: Setup): Promise<void> {
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY;
  const view = isInteractive ? new InteractiveChat() : new PipedChat();
  const aside = (level: keyof Logger) => (message: string) => view.aside(() => logger[level](message));
  const log: Logger = { info: aside("info"), warn: aside("warn"), error: aside("error") };
  let own: RunningGateway | undefined;
  let conversation: Conversation | undefined;
  try {
    let client = await gatewayFor(setup);
    if (!client) {
      own = await (await import("./start.ts")).runGateway(setup, log);
      client = await gatewayFor(setup);
    }
    if (!client) throw new HawserError("closed", "The gateway started, but its local API does not answer.");
    conversation = new Conversation(client, (line) => view.show(line));
    await conversation.attached();

    const banner = [
      `${own ? "Hawser is running" : "Joined the gateway"} on ${setup.stateDir}`,
      `Page (the link works once): ${await client.pageLink()}`,
      ...(isInteractive ? ["/help lists the commands, /dock-web moves replies to the page, and Ctrl-D leaves.\n"] : []),
    ];
    view.aside(() => console.error(banner.join("\n")));
    await view.run(conversation);
  } finally {
    // The terminal stays attached while its own gateway drains, so that the last replies are shown.
    if (own) await own.close().then(() => conversation?.ended.catch(() => {}));
    conversation?.leave();
    view.close();
    // An SDK may keep a socket or a timer after it is closed.
    if (own) process.stdout.write("", () => setTimeout(() => process.exit(), LINGER_MS).unref());
  }
}
