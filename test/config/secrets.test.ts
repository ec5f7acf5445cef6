import fc from "fast-check";
import { chat } from "hawser/testing";
import { describe, expect, test } from "vitest";
import { Secrets } from "../../src/base/log.ts";
import { secretsIn } from "../../src/config/bots.ts";

const KEY = "sk-Zq7_vK2mXw9-Tb4RnJ8cLy3HdF6gPs1AeU5oi";
const knowing = (...values: string[]) => {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
};

describe("a key", () => {
  const secrets = knowing(KEY);
  const hex = (sign: string) => sign.charCodeAt(0).toString(16);
  const disguises = [
    (sign) => sign,
    (sign) => (/[_-]/.test(sign) ? `\\${sign}` : sign),
    (sign) => `&#${sign.charCodeAt(0)};`,
    (sign) => (sign === "_" ? "&lowbar;" : `&#x${hex(sign)};`),
    (sign) => `%${hex(sign)}`,
    (sign) => `\\u00${hex(sign)}`,
    ...["**", "`", "~~", " ", "\n> ", "\u200B", "&shy;"].map((between) => (sign) => between + sign),
  ];
  const disguised = fc
    .array(fc.constantFrom(...disguises), { minLength: KEY.length, maxLength: KEY.length })
    .map((chosen) => chosen.map((disguise, i) => disguise(KEY[i])).join(""));

  test("is blanked in any disguise, and no preview shows its start", () => {
    fc.assert(
      fc.property(disguised, (written) => {
        const text = `Use: ${written} 🙂!`;
        expect(secrets.redact(text)).toMatch(/^Use: (\W|shy)*\[secret\] 🙂!$/);
        for (let end = 5; end < text.length; end++) {
          expect(secrets.redactUnfinished(text.slice(0, end)).replace(/\[secret\]|&shy;/g, "")).toMatch(/^Use:[\W_]*$/);
        }
      }),
      { seed: 11, numRuns: 60 },
    );
  });

  test.each([
    [KEY.slice(0, 37), "[secret]"],
    [`…${KEY.slice(20)}`, "…[secret]"],
    [`First ${KEY.slice(0, 20)} and ${KEY.slice(20)}.`, "First [secret] and [secret]."],
    [`${KEY}${KEY} ${KEY}`, "[secret][secret] [secret]"],
  ])("is blanked in pieces too: %s", (text, shown) => expect(secrets.redact(text)).toBe(shown));

  test("is blanked with signs of its own, as written and in an address", () => {
    for (const password of ["p%41ss&word/1", "*_~`[]*_~", "пароль-секрет", "xkqjvhtzmwplrbnd", "two plain words"]) {
      const redact = (text) => knowing(password).redact(text);
      expect(redact(`(${password})`)).toBe("([secret])");
      if (/\p{L}/u.test(password)) expect(redact(`(${encodeURIComponent(password)})`)).toBe("([secret])");
    }
  });

  test("holds back nothing else from a preview", () => {
    for (const text of ["I like cats", "Keys start with sk- and", "5 & 6"])
      expect(secrets.redactUnfinished(text)).toBe(text);
  });
});

describe("ordinary text", () => {
  test.each([
    ["postgres", "Install postgresql, then run psql -U postgres."],
    ["Password", "Password: choose a long one."],
    ["postgres!", "postgres is fine"],
    ["not_needed", "A key is not needed."],
    ["sk-no-key-required", "There is no key required."],
    ["Summer2024", "In Summer 2024 we sailed."],
    ["1234567890:AAEhBP0av28kQ1x", "The bot's id is 1234567890: keep it."],
  ])("is left alone when the secret is %s", (secret, text) => expect(knowing(secret).redact(text)).toBe(text));

  test("hides a word where it is the password", () => {
    const secrets = knowing("postgres", "p@w");
    expect(secrets.redact("postgres://postgres:postgres@db/postgres, PGPASSWORD=postgres. x://u:p%40w@h")).toBe(
      "postgres://postgres:[secret]@db/postgres, PGPASSWORD=[secret]. x://u:[secret]@h",
    );
    expect(secrets.redactUnfinished("postgres://app:postg")).toBe("postgres://app:");
  });

  test("reaches the chat whole, while the log hides the word", async () => {
    const agent = ({ text }) => (text === "fail" ? Promise.reject(new Error("tried postgres")) : text);
    const { alice, logs } = await chat({ hooks: { token: "postgres" } }, { agent });
    expect(await alice.on("telegram").says("postgresql or postgres")).toBe("postgresql or postgres");
    await alice.on("telegram").says("fail");
    expect(logs.join()).toContain("tried [secret]");
  });
});

test.each([
  ["postgres://app:p%40ss-word@db/app", ["p@ss-word"]],
  ["postgres://app:pass-word@/app?host=/run/postgresql", ["pass-word"]],
  ["postgres://db:5432/app?user=app&password=pass-word", ["pass-word"]],
  ["postgres://db:5432/app", []],
])("the password of %s is known", (url, passwords) => expect(secretsIn({ store: { url } })).toEqual(passwords));

test("no preview shows the first piece of a streamed key", async () => {
  let sendRest;
  const rest = new Promise((resolve) => (sendRest = resolve));
  async function* agent() {
    yield `It is ${KEY.slice(0, 9)}`;
    yield await rest;
  }
  const { alice, clock, gateway } = await chat({ hooks: { token: KEY } }, { agent });
  const user = alice.on("telegram");
  await user.sends("tell me");
  await clock.advance("2s");
  expect(user.replies.map((text) => text.trim())).toEqual(["It is"]);
  sendRest(KEY.slice(9));
  await gateway.idle();
  expect(user.replies).toEqual(["It is [secret]"]);
});
