// A plugin that makes "remind me tomorrow at 9" work. Hawser stores each reminder, so it outlives a restart.
// It needs `npm install luxon zod`, Node 22.18 or later for TypeScript, and this in the config:
//   plugins: ["./reminders.ts"]
import type { Config, Gateway, Tools } from "hawser";
import { DateTime } from "luxon";
import { z } from "zod";

export default function reminders(gateway: Gateway, config: Config): void {
  const tools: Tools = {
    remind: {
      description: "Set a reminder in this chat. Each message begins with its local time: count from that.",
      inputSchema: z.object({
        at: z.string().describe("The local date and time with no offset, such as 2030-01-08T09:00"),
        about: z.string().min(1).max(1000),
      }),
      async execute({ at, about }: { at: string; about: string }, { turn }) {
        // The zone is applied here, since a model would miss a change to summer time.
        const time = DateTime.fromISO(at, { zone: config.session.timezone });
        if (!time.isValid) throw new Error("Expected a date and time such as 2030-01-08T09:00.");
        if (time < DateTime.now()) throw new Error("That time has passed.");
        const prompt = `A reminder that was asked for is due now. Pass it on: ${JSON.stringify(about)}`;
        const { id } = await gateway.ask(turn.origin, prompt, { at: time.toJSDate() });
        return { id, at: time.toISO() };
      },
    },
    cancelReminder: {
      description: "Cancel a reminder, by the id that remind gave.",
      inputSchema: z.object({ id: z.string() }),
      idempotent: true,
      execute: async ({ id }: { id: string }) => ((await gateway.cancel(id)) ? "Cancelled." : "It is not waiting."),
    },
  };

  gateway.use((ctx, next) => {
    // A reminder's own turn gets no tools, so that it cannot set the next one for ever.
    if (ctx.kind === "chat") ctx.addTools(tools);
    return next();
  });
}
