import fc from "fast-check";
import { chat as startChat } from "hawser/testing";
import { expect, test } from "vitest";

const CHANNELS = ["telegram", "discord", "slack"];
const COMMANDS = ["/status", "/resume", "/think low", "/undock", "/unlink", ...CHANNELS.map((name) => `/dock ${name}`)];

const step = fc.record({
  act: fc.constantFrom("say", "say", "say", "command", "command", "release", "wait", "link", "restart"),
  seat: fc.nat(2),
  command: fc.constantFrom(...COMMANDS),
  isSlow: fc.boolean(),
  settles: fc.boolean(),
});

test("links, docks, previews and restarts during turns leave nothing stuck, doubled, lost or out of order", async () => {
  const dialogue = fc
    .array(step, { minLength: 15, maxLength: 30 })
    .filter((steps) => steps.filter(({ act }) => act === "restart").length < 3);
  const property = fc.asyncProperty(dialogue, fc.constantFrom(1, 256), async (steps, maxConcurrent) => {
    let held: (() => void)[] | undefined = [];
    const chat = await startChat(
      { agents: { defaults: { maxConcurrent } } },
      {
        async *agent({ text }) {
          yield "so far ";
          if (text.endsWith("slow") && held) await new Promise<void>((release) => held!.push(release));
          yield `done: ${text}`;
        },
      },
    );
    const seats = CHANNELS.map((channel) => chat.alice.on(channel));
    const sent: string[][] = [[], [], []];
    const settle = () => chat.clock.advance(0);

    for (const [index, { act, seat, command, isSlow, settles }] of steps.entries()) {
      const [here, there] = [seats[seat]!, seats[(seat + 1) % 3]!];
      if (act === "say") sent[seat]!.push(`<${index}> ${isSlow ? "slow" : "quick"}`);
      if (act === "say" || act === "command") await here.sends(act === "say" ? sent[seat]!.at(-1)! : command);
      if (act === "release") held.shift()?.();
      if (act === "wait") await chat.clock.advance("2s");
      if (act === "restart") await chat.restart();
      if (act === "link") {
        await here.sends("/link").then(settle);
        await there.sends(`/link ${/\/link (\w{8})\n/.exec(here.lastReply ?? "")?.[1]}`).then(settle);
        for (const side of [here, there]) await side.sends("/link confirm");
      }
      if (settles) await settle();
    }
    for (const release of held) release();
    held = undefined;
    // A link that meets several ending turns in a row pauses before it tries again.
    const idle = chat.gateway.idle().then(() => true);
    while (!(await Promise.race([idle, chat.clock.advance(100)])));

    const answersIn = (replies: string[]) =>
      replies.filter((reply) => reply.includes("so far")).map((reply) => reply.split("done: ")[1]);
    expect(await chat.store.lanes()).toEqual([]);
    expect(answersIn(seats.flatMap(({ replies }) => replies)).toSorted()).toEqual(sent.flat().toSorted());
    for (const own of sent) {
      for (const { replies } of seats) {
        const heard = answersIn(replies).filter((answer) => own.includes(answer!));
        expect(heard).toEqual(own.filter((text) => heard.includes(text)));
      }
    }
    await chat.gateway.close({ drainMs: 0 });
  });
  await fc.assert(property, { seed: 11, numRuns: 150 });
});
