import fc from "fast-check";
import { type Origin, parseConfig, sessionKey } from "hawser";
import { expect, test } from "vitest";
import { parseCommand } from "../../src/commands/parse.ts";
import { durationMs } from "../../src/config/duration.ts";
import { parsePeerKey, sessionKind } from "../../src/identity/key-parts.ts";

const seeded = { seed: 7, numRuns: 3000 };
const pieces = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((list) => list.join(""));
const id = pieces(
  "a",
  "A",
  ":",
  "%",
  "%61",
  "%41",
  "~",
  "é",
  "É",
  "1",
  " x",
  "alice",
  "owner",
  "direct",
  "thread",
  ":topic:",
  "heartbeat",
  "group",
  "\ud83d",
);
const origin = fc.record(
  {
    channel: fc.constantFrom("irc", "matrix"),
    accountId: fc.constantFrom("default", "group", "direct"),
    chatType: fc.constantFrom("direct", "group", "channel"),
    peerId: id,
    chatId: id,
    topicId: id,
  },
  { requiredKeys: ["channel", "accountId", "chatType", "peerId", "chatId"] },
) as fc.Arbitrary<Origin>;

test.each(["per-peer", "per-channel-peer", "per-account-channel-peer"])(
  "under %s two conversations never share a key",
  (dmScope) => {
    const config = parseConfig({
      session: { dmScope, identityLinks: { alice: ["telegram:1"], é: ["telegram:2"], a: ["telegram:3"] } },
    });
    const linked = ["1", "2", "3"].map((peerId): Origin => ({
      channel: "telegram",
      accountId: "default",
      chatType: "direct",
      peerId,
      chatId: peerId,
    }));
    const conversationOf = ({ channel, accountId, chatType, peerId, chatId, topicId }: Origin) =>
      JSON.stringify(
        chatType === "direct"
          ? [
              peerId,
              (dmScope !== "per-peer" || channel === "telegram") && channel,
              dmScope === "per-account-channel-peer" && accountId,
            ]
          : [channel, chatType, chatId, topicId],
      );
    const seen = new Map([["agent:main:direct:owner", "the owner"]]);
    for (const sample of [...linked, ...fc.sample(origin, { ...seeded, numRuns: 20_000 })]) {
      const key = sessionKey(config, sample);
      expect(seen.get(key) ?? conversationOf(sample), key).toBe(conversationOf(sample));
      seen.set(key, conversationOf(sample));
    }
  },
);

test("a key reads back as the kind and the sender that it was made from", () => {
  const config = parseConfig({ session: { dmScope: "per-account-channel-peer" } });
  const property = fc.property(origin, (sample) => {
    const key = sessionKey(config, sample);
    const { channel, accountId, chatType, peerId, topicId } = sample;
    expect(sessionKind(key, {})).toBe(chatType === "direct" ? "direct" : topicId ? "thread" : "group");
    expect(parsePeerKey(key)).toEqual(chatType === "direct" ? { channel, accountId, peer: peerId } : undefined);
  });
  fc.assert(property, seeded);
});

test("an empty id is refused", () => {
  const nobody: Origin = { channel: "irc", accountId: "default", chatType: "direct", peerId: " ", chatId: "1" };
  expect(() => sessionKey(parseConfig({ session: { dmScope: "main" } }), nobody)).toThrow("empty id");
});

test("a command is its name, its addressee and its arguments, with nothing lost", () => {
  const text = fc
    .tuple(pieces("/", "!", " "), pieces("new", "_", "-", "@", "Bot", " ", "\n", "/", "é"), fc.string())
    .map((parts) => parts.join(""));
  const property = fc.property(text, (typed) => {
    const parsed = parseCommand(typed, ["/", "!"]);
    if (!parsed) return;
    const [word] = typed.trim().split(/\s/);
    expect(word!.slice(1).toLowerCase().replaceAll("_", "-")).toBe(
      [parsed.name, parsed.addressee?.toLowerCase().replaceAll("_", "-")].filter(Boolean).join("@"),
    );
    expect(typed.trim().slice(word!.length).trim()).toBe(parsed.args);
  });
  fc.assert(property, seeded);
});

test("a duration is the sum of its parts, and anything else is refused", () => {
  const sizes = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
  const part = fc.tuple(fc.nat(9999), fc.constantFrom(...(Object.keys(sizes) as (keyof typeof sizes)[])));
  const property = fc.property(fc.array(part, { minLength: 1 }), fc.constantFrom("x", "-", ".", "5"), (parts, junk) => {
    const text = parts.map((pair) => pair.join("")).join("");
    expect(durationMs(text)).toBe(parts.reduce((sum, [amount, unit]) => sum + amount * sizes[unit], 0));
    expect(durationMs(text + junk)).toBeNaN();
  });
  fc.assert(property, seeded);
});
