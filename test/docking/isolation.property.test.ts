import fc from "fast-check";
import type { Turn } from "hawser";
import { chat as startChat } from "hawser/testing";
import { expect, test } from "vitest";

const PEOPLE = ["p", "q", "r"];
const CHANNELS = ["telegram", "discord", "slack"];
const COMMANDS = [
  "/new",
  "/reset",
  "/stop",
  "/status",
  "/sessions",
  "/resume",
  "/resume 2",
  "/export",
  "/compact",
  "/undock",
  "/unlink",
  "/link confirm",
  "/context detail",
];

const who = { person: fc.constantFrom(...PEOPLE), channel: fc.constantFrom(...CHANNELS) };
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ ...who, act: fc.constant("say"), slow: fc.boolean() }) },
  { weight: 5, arbitrary: fc.record({ ...who, act: fc.constant("command"), text: fc.constantFrom(...COMMANDS) }) },
  { weight: 2, arbitrary: fc.record({ ...who, act: fc.constant("dock"), other: who.channel }) },
  {
    weight: 3,
    arbitrary: fc.record({
      ...who,
      act: fc.constant("link"),
      other: who.channel,
      thief: fc.option(who.person, { freq: 2 }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ act: fc.constant("jump"), hours: fc.constantFrom(-30, 0, 1, 30) }) },
  { weight: 1, arbitrary: fc.record({ act: fc.constant("restart") }) },
);

// Ids that are another person's link name, or a word that keys are made of.
const idOf = (person: string, channel: string) =>
  ({ "r telegram": "q", "r slack": "owner", "r discord": "main" })[`${person} ${channel}`] ?? `${person}-${channel}`;
const strangersIn = (text: string, person: string) =>
  (text.match(/<[pqr]\d+>/g) ?? []).filter((marker) => marker[1] !== person);

test.each([undefined, "per-peer", "per-channel-peer", "per-account-channel-peer"] as const)(
  "under dmScope %s nobody's words reach another, and every message is answered or visibly cancelled",
  async (dmScope) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps: any[]) => {
      const chat = await startChat(
        {
          owner: ["telegram:p-telegram"],
          session: {
            dmScope,
            identityLinks: { Q: ["telegram:q-telegram", "slack:q-slack"] },
            reset: { idleMinutes: 45 },
          },
        },
        {
          // It repeats all that it is given, so a leak into a prompt shows in a chat too.
          async *agent({ text, messages, kind }: Turn) {
            yield `saw ${[...new Set(JSON.stringify(messages).match(/<[pqr]\d+>/g))].join(" ")}`;
            if (text.endsWith("slow")) await new Promise<void>((resolve) => chat.clock.after(3000, resolve));
            if (kind === "chat") yield ` answered:${text}`;
          },
        },
      );
      const seat = (person: string, channel: string) => chat.person(idOf(person, channel)).on(channel);
      const heardBy = (person: string) => CHANNELS.flatMap((channel) => seat(person, channel).replies);
      const sent: { person: string; channel: string; marker: string; earlier: Set<string> }[] = [];

      for (const [index, { act, person, channel, ...rest }] of steps.entries()) {
        if (act === "say") {
          const marker = `<${person}${index}>`;
          sent.push({ person, channel, marker, earlier: new Set(chat.channel(channel).messages.map(({ id }) => id)) });
          await seat(person, channel).sends(rest.slow ? `${marker} slow` : marker);
        }
        if (act === "command") await seat(person, channel).sends(rest.text);
        if (act === "dock") await seat(person, channel).sends(`/dock-${rest.other}`);
        if (act === "restart") await chat.restart();
        if (act === "jump") {
          chat.clock.set(chat.clock.now() + rest.hours * 3_600_000);
          await chat.clock.advance(1500);
        }
        if (act === "link") {
          await seat(person, channel).sends("/link");
          await chat.clock.advance(0);
          const code = /\/link (\w{8})/.exec(seat(person, channel).lastReply ?? "")?.[1] ?? "NOCODE";
          // Someone who has seen the code uses it and confirms. Its owner sees who that is, and starts over.
          const isTheft = rest.thief && rest.thief !== person;
          const second = seat(isTheft ? rest.thief : person, rest.other);
          for (const text of [`/link ${code}`, "/link confirm"])
            await second.sends(text).then(() => chat.clock.advance(0));
          await seat(person, channel).sends(isTheft ? "/link" : "/link confirm");
          await chat.clock.advance(0);
        }
      }
      await chat.clock.advance("200s");
      await chat.gateway.idle();

      for (const { origin, messages } of chat.turns) {
        const person = PEOPLE.find((candidate) => idOf(candidate, origin.channel) === origin.peerId)!;
        expect(strangersIn(JSON.stringify(messages), person)).toEqual([]);
      }
      for (const person of PEOPLE) expect(strangersIn(heardBy(person).join(), person)).toEqual([]);
      for (const { person, channel, marker, earlier } of sent) {
        const answers = CHANNELS.flatMap((name) => chat.channel(name).messages).filter(
          ({ text, fileName }) => !fileName && text.includes(`answered:${marker}`),
        );
        expect(answers.length).toBeLessThanOrEqual(1);
        const since = chat
          .channel(channel)
          .messages.filter(({ id, to }) => !earlier.has(id) && to.peerId === idOf(person, channel));
        // Giving up is an answer too, so it follows a dock.
        if (answers.length === 0 && !heardBy(person).join().includes("given it up"))
          expect(since.map(({ text }) => text).join()).toMatch(/cancelled|Stopped the running turn/i);
      }
      expect(await chat.store.lanes()).toEqual([]);
      await chat.gateway.close({ drainMs: 0 });
    });
    await fc.assert(property, { seed: 20_270_102, numRuns: Number(process.env.HAWSER_PROPERTY_RUNS ?? 60) });
  },
);
