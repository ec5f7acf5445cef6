// The routes behind the page, without a browser. bench/page.mjs times the page itself.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { ofSession, ofStore, request, route, textOf } from "./api.mjs";
import { markdown, times, words } from "./texts.mjs";
import { DAY } from "./world.mjs";

/** Opens a page's stream. Its `hears` waits for news of all these topics, and then closes it. */
async function watch(world) {
  const input = Readable.fromWeb((await request(world, "/page/watch", {})).body);
  const lines = createInterface({ input });
  const news = lines[Symbol.asyncIterator]();
  async function hears(topics) {
    const unheard = new Set(topics);
    while (unheard.size > 0) for (const topic of JSON.parse((await news.next()).value).topics) unheard.delete(topic);
    lines.close();
    input.destroy();
  }
  return { hears };
}

/** Its time includes the wait for the next news, which is sent every 60 ms. */
const liveUpdates = (countsFor) => ({
  job: "input",
  async prepare(world) {
    const { pages, writers } = countsFor(world.scale);
    return { pages: await Promise.all(times(pages, () => watch(world))), users: times(writers, () => world.user()) };
  },
  async run(_, { pages, users }) {
    for (const user of users) await user.says("hello");
    await Promise.all(pages.map((page) => page.hears(users.map(({ key }) => `session agent:main:${key}`))));
  },
});

export const PAGE = {
  "/": route("/", undefined, /<script/),
  "/page/summary": route("/page/summary", {}, /"mainKey"/),
  "/page/overview": ofStore("/page/overview", {}, /"refund"/),
  "/page/people": ofStore("/page/people", {}, /telegram:owner/),
  "/page/questions": ofStore("/page/questions", {}, /\[\]/),
  "/page/list": ofStore("/page/list", { search: "", offset: 0, limit: 50 }, /"title"/),
  "/page/list, a search": ofStore("/page/list", { search: "jose 7", offset: 0, limit: 50 }, /José/),
  "/page/facts": ofSession("/page/facts", /"title"/),
  "/page/conversation": ofSession("/page/conversation", /"assistant"/),
  "/page/messages, the first": ofSession("/page/messages", /"e0"/, { bodyFor: () => ({ order: "oldest-first" }) }),
  "/page/messages, from the middle": ofSession("/page/messages", /"e\d*499+"/, {
    bodyFor: ({ scale }) => ({ order: "newest-first", past: `e${500 * scale}` }),
  }),
  "/page/cancel": route("/page/cancel", (sent) => sent, /"isCancelled":true/, {
    prepare: (world) => world.gateway.send(world.user().account, "Later.", { at: new Date(world.clock.now() + DAY) }),
  }),
  "/page/watch, many pages": liveUpdates((scale) => ({ pages: 3 * scale, writers: 1 })),
  "/page/watch, many turns": liveUpdates((scale) => ({ pages: 1, writers: 5 * scale })),
  "/page/conversation, during a long answer": {
    job: "input",
    async prepare(world) {
      const text = `${markdown(20_000 * world.scale, "chinese")}Zeppelin`;
      const { promise: written, resolve: isWritten } = deferred();
      const { promise: read, resolve: isRead } = deferred();
      async function* agent() {
        yield text;
        isWritten();
        await read;
      }
      const user = world.user(world.newId(), { agent });
      await Promise.all([user.sends("Explain."), written]);
      return { user, isRead };
    },
    run: (world, { user }) => textOf(world, "/page/conversation", { key: user.key }),
    async check({ gateway }, { isRead }, text) {
      isRead();
      await gateway.idle();
      assert.match(text, /Zeppelin/);
    },
  },
  "/page/say, with a file": {
    job: "input",
    prepare(world) {
      const form = new FormData();
      form.set("id", world.newId());
      form.set("text", words(20));
      form.set("files", new File([randomBytes(800_000 * world.scale)], `${world.newId()}.pdf`));
      return form;
    },
    run: (world, form) => textOf(world, "/page/say", form).then(() => world.gateway.idle()),
    async check(world, form) {
      assert.ok((await textOf(world, "/page/conversation", { key: "main" })).includes(form.get("files").name));
    },
  },
  "/page/file": {
    job: "input",
    async prepare(world) {
      const data = randomBytes(800_000 * world.scale);
      const agent = () => ({ text: "Done", files: [{ name: "report.pdf", mimeType: "application/pdf", data }] });
      const user = world.user(world.newId(), { agent });
      await user.says("Send the report.");
      const [, fileId] = /"fileId":"(\w+)"/.exec(await textOf(world, "/page/conversation", { key: user.key }));
      return { data, ref: { key: user.key, fileId } };
    },
    run: async (world, { ref }) => (await request(world, "/page/file", ref)).arrayBuffer(),
    check: (_, { data }, bytes) => assert.ok(data.equals(Buffer.from(bytes))),
  },
};

function deferred() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}
