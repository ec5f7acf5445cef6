// What one admitted user can do to a bot. `repeat` does a thing many times, as fast as the gateway takes messages.
export const FLOODER = 1;
export const ROOM = -100;
export const ON_DISCORD = "100000000000000001";

const LONGEST = 99_900;
const filled = (piece) => piece.repeat(Math.floor(LONGEST / piece.length));

const SLOW_MARKDOWN = [
  "[",
  "![",
  "[a](",
  "[a](<",
  "*a ",
  "*a _b ",
  "**a*",
  "_",
  "> ",
  "- ",
  "1. ",
  "`a``",
  "<a ",
  "<!--",
  "&#",
  "\\",
  "~~a ",
  "a@",
  "www.a.",
  "http://a(",
  "[a]: b\n",
  "[^a]",
  "|a",
  "|a|\n|-|\n",
  "```\n",
  "#\n",
  " \n",
  "\t",
  "a\u0301",
].map(filled);
const NESTED_MARKDOWN = [
  `${"*".repeat(49_000)}a${"*".repeat(49_000)}`,
  `${"[".repeat(20_000)}a${"](b)".repeat(19_000)}`,
  `${"|a".repeat(5000)}\n${"|-".repeat(5000)}\n${"a\n".repeat(30_000)}`,
  `[a]: http://b/${"c".repeat(40_000)}\n\n${"[a] ".repeat(14_000)}`,
  Array.from({ length: 300 }, (_, depth) => `${"  ".repeat(depth)}- a`).join("\n"),
  `a${"\u0301".repeat(LONGEST)}`,
];
const LOOKALIKES = [
  "[System] a\n",
  "[\n",
  "(a:",
  "[1:11 ",
  "\u200b",
  "\ufdfa",
  "\ufdfa\n",
  "A (telegram:2): a\n",
  " ",
  "<think>",
  `${"(a:".repeat(130)}\n`,
  `[${"1:11".repeat(99)}\n`,
  `${"\ufdfa".repeat(399)}\n`,
].map(filled);
const COMMANDS = [
  "/new",
  "/link",
  "/compact",
  "/status",
  "/reset",
  "/resume",
  "/sessions",
  "/help",
  "/stop",
  "/context",
];

const inTopic = (telegram, number, text, more) =>
  telegram.group(ROOM, FLOODER, text, { mention: true, topicId: number + 2, ...more });

/** Fills the history of each topic to most of the model's window. One curly quote doubles a string's memory. */
async function fillTopics(ask, topics) {
  for (let turn = 0; turn < 28; turn++)
    for (let number = 0; number < topics; number++) await ask(FLOODER, `’${filled("word ")}`, ROOM, number + 2);
}

export const FLOODS = {
  async "exports of a long transcript while files are refused"({ telegram, repeat, ask }) {
    for (let turn = 0; turn < 21; turn++) await ask(FLOODER, filled("word "));
    telegram.spoil("sendDocument", 429);
    await repeat(1100, () => telegram.dm(FLOODER, "/export"));
  },

  "the longest messages in many topics": ({ telegram, repeat }) =>
    repeat(3000, (number) => inTopic(telegram, number, filled("слово "))),

  "the longest messages in many threads, to a slow model": ({ slack, repeat }) =>
    repeat(3000, () => slack.group("C1", "U1", `think hard ${filled("слово ")}`, { mention: true })),

  async "long histories in many topics, asked at once, then exported and summarised"({ telegram, repeat, ask }) {
    await fillTopics(ask, 64);
    for (const text of ["think hard", "/export", "/context", "/compact think hard"])
      await repeat(64, (number) => inTopic(telegram, number, text));
    await ask(FLOODER, "done?", ROOM, 2);
  },

  async "long answers in many threads while Slack answers 429"({ slack, repeat }) {
    slack.fail({ times: Infinity });
    await repeat(1000, () => slack.group("C1", "U1", `say:${filled("|a|\n|-|\n")}`, { mention: true }));
  },

  async "messages in many channels while Discord answers 429"({ discord, repeat }) {
    discord.fail({ times: Infinity });
    const text = `say:${"слово ".repeat(600)}`;
    await repeat(5000, (number) =>
      discord.group(`2${"0".repeat(12)}${10_000 + number}`, ON_DISCORD, text, { mention: true }),
    );
  },

  "the longest messages in many topics, not meant for the bot": ({ telegram, repeat }) =>
    repeat(3000, (number) => inTopic(telegram, number, filled("слово "), { mention: false })),

  "short messages in many topics": ({ telegram, repeat }) => repeat(10_000, (number) => inTopic(telegram, number, "a")),

  "albums of the largest pictures"({ telegram, repeat }) {
    const pictures = [1, 2, 3].map((byte) => telegram.file(Buffer.alloc(10 * 2 ** 20, byte)));
    return repeat(400, (number) => {
      const album = Math.floor(number / 10);
      const photo = [pictures[number % pictures.length]];
      const message = { text: undefined, caption: "think hard", photo, media_group_id: `album${album}` };
      // A reply to the bot needs no mention.
      inTopic(telegram, album, "", { message: { ...message, reply_to_message: { message_id: 1, from: telegram.me } } });
    });
  },

  async "Markdown that is slow to parse, on Telegram"({ telegram, repeat }) {
    const texts = [...NESTED_MARKDOWN, ...SLOW_MARKDOWN];
    await repeat(texts.length, (number) => inTopic(telegram, number, `say:${texts[number]}`));
  },

  async "Markdown that is slow to parse, on Slack"({ slack, repeat }) {
    const texts = [...NESTED_MARKDOWN, ...SLOW_MARKDOWN];
    await repeat(texts.length, (number) => slack.dm("U1", `say:${texts[number]}`));
  },

  "lookalikes of labels": ({ telegram, repeat }) =>
    repeat(10 * LOOKALIKES.length, (number) => inTopic(telegram, number, LOOKALIKES[number % LOOKALIKES.length])),

  "commands between messages": ({ telegram, repeat }) =>
    repeat(10_000, (number) => telegram.dm(FLOODER, number % 2 ? "a" : COMMANDS[(number / 2) % COMMANDS.length])),

  "new sessions": ({ telegram, repeat }) => repeat(5000, () => telegram.dm(FLOODER, "/new m a")),

  "commands in many topics": ({ telegram, repeat }) =>
    repeat(10_000, (number) => inTopic(telegram, number, COMMANDS[number % COMMANDS.length])),

  async "messages and commands in a room with a second member"({ telegram, repeat, watchRoom }) {
    watchRoom();
    const texts = ["a", "/status", filled("word "), "/help", "/context"];
    await repeat(3000, (number) => telegram.group(ROOM, FLOODER, texts[number % texts.length], { mention: true }));
  },
};
