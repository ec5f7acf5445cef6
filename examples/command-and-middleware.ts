// A command of your own, and middleware that rations the model. Talk to it with `hawser chat --state-dir .hawser`.
//   npx tsx examples/command-and-middleware.ts
import { createGateway, type Gateway } from "hawser";

const TURNS_PER_SESSION = 3;

export function ration(gateway: Gateway): void {
  const used = new Map<string, number>();
  gateway.onRollover(({ previousSessionId }) => used.delete(previousSessionId));

  gateway.use(async (ctx, next) => {
    const turns = used.get(ctx.session.id) ?? 0;
    if (ctx.command) return next();
    if (turns >= TURNS_PER_SESSION) return ctx.reply("That is all for this session. /new starts another.");
    ctx.addPromptPart("ration", "Answers are rationed, so make each one count.");
    await next();
    used.set(ctx.session.id, turns + 1);
  });

  gateway.command("left", {
    description: "Show how many answers this session has left",
    immediate: true,
    run: (ctx) => `**${TURNS_PER_SESSION - (used.get(ctx.session.id) ?? 0)}** left`,
  });
}

if (import.meta.filename === process.argv[1]) {
  const gateway = createGateway();
  ration(gateway);
  console.log(`Open ${await gateway.pageLink()}`);
  // A bot's own client would keep the process alive.
  process.stdin.resume().on("end", () => void gateway.close());
}
