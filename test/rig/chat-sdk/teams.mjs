// A stand-in for Teams' Bot Connector, for a little of Graph, and for the keys with which the Bot Framework signs its requests.
import { generateKeyPairSync, sign } from "node:crypto";
import { startPlatform } from "./platform.mjs";

const APP_ID = "0a0a0a0a-1b1b-2c2c-3d3d-4e4e4e4e4e4e";
const TENANT_ID = "5f5f5f5f-6a6a-7b7b-8c8c-9d9d9d9d9d9d";
const BOT = { id: `28:${APP_ID}`, name: "Helper Bot" };
const ROOM = "19:4b6bed8d24574f6a9e436813cb2617d8@thread.tacv2";
const SENT_AT = "2025-10-09T08:53:20.000Z";
const CARD = "application/vnd.microsoft.card.adaptive";
const STATUSES = { "rate-limit": 429, "server-error": 502, refusal: 403, "bad-login": 401, gone: 404 };
const [keys, wrongKeys] = [1, 2].map(() => generateKeyPairSync("rsa", { modulusLength: 2048 }));

function jwt(claims, { privateKey } = keys) {
  const parts = [
    { alg: "RS256", kid: "key-1" },
    { exp: Math.floor(Date.now() / 1000) + 3600, ...claims },
  ];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

/** A personal chat's id is long, and says nothing of its member. */
const chatWith = (user) => `a:1${Buffer.from(user.repeat(3)).toString("base64url")}`;

export function startTeams() {
  const token = jwt({ appid: APP_ID });
  const members = new Map();
  const uploads = [];
  /** What people wrote in the channel, as Graph describes it. */
  const posts = [];
  let count = 1_760_000_000_000;

  return startPlatform(({ app, url, sent, show, deliver, nextFailure }) => {
    const refuse = (c, failure) => c.json({ error: { code: failure } }, STATUSES[failure], { "retry-after": "1" });

    function contentOf({ text, attachments = [] }) {
      const [{ contentType, content, contentUrl } = {}] = attachments;
      if (contentUrl) return { file: Buffer.from(contentUrl.split(",")[1], "base64") };
      if (contentType !== CARD) return { text, buttons: undefined };
      const buttons = content.actions.map(({ title, data, url }) => ({ label: title, data, url }));
      return { text: content.body[0].text, buttons };
    }

    app.get("/keys", (c) => c.json({ keys: [{ ...keys.publicKey.export({ format: "jwk" }), kid: "key-1" }] }));
    app.use((c, next) => (c.req.header("authorization") === `Bearer ${token}` ? next() : refuse(c, "bad-login")));
    app.get("/v3/attachments/:index", (c) => c.body(uploads[c.req.param("index")]));
    app.get("/v3/conversations/:chat/members/:id", (c) => c.json({ id: c.req.param("id"), name: "Someone" }));
    const thread = "/graph/teams/:team/channels/:channel/messages/:id";
    app.get(thread, (c) => c.json(posts.find(({ id }) => id === c.req.param("id"))));
    app.get(`${thread}/replies`, (c) =>
      c.json({ value: posts.filter(({ replyToId }) => replyToId === c.req.param("id")).reverse() }),
    );
    app.post("/v3/conversations", async (c) => {
      const [{ id }] = (await c.req.json()).members;
      members.set(chatWith(id), id);
      return c.json({ id: chatWith(id) });
    });
    app.post("/v3/conversations/:chat/activities", async (c) => {
      const activity = await c.req.json();
      if (activity.type === "typing") return c.json({});
      const failure = nextFailure();
      if (failure) return refuse(c, failure);
      const [chat, thread] = c.req.param("chat").split(";messageid=");
      const { id } = show({ id: String(++count), to: members.get(chat) ?? chat, thread, ...contentOf(activity) });
      return c.json({ id }, 201);
    });
    app.on(["PUT", "DELETE"], "/v3/conversations/:chat/activities/:id", async (c) => {
      const index = sent.findIndex(({ id }) => id === c.req.param("id"));
      if (index < 0) return refuse(c, "gone");
      if (c.req.method === "PUT") Object.assign(sent[index], contentOf(await c.req.json()));
      else sent.splice(index, 1);
      return c.json({ id: c.req.param("id") });
    });

    const claims = { iss: "https://api.botframework.com", aud: APP_ID, serviceurl: url };
    const [genuine, forgery] = [jwt(claims), jwt(claims, wrongKeys)];

    function post(user, conversation, fields, forged) {
      const activity = {
        type: "message",
        id: String(++count),
        timestamp: SENT_AT,
        channelId: "msteams",
        serviceUrl: url,
        locale: "en-US",
        from: { id: user, name: `User ${user.slice(-3)}`, aadObjectId: `aad-${user.slice(-3)}` },
        recipient: BOT,
        conversation: { tenantId: TENANT_ID, ...conversation },
        channelData: { tenant: { id: TENANT_ID } },
        ...fields,
      };
      return deliver({
        body: JSON.stringify(activity),
        headers: { authorization: `Bearer ${forged ? forgery : genuine}` },
      });
    }

    function dm(user, text, { fields, forged } = {}) {
      members.set(chatWith(user), user);
      return post(user, { id: chatWith(user), conversationType: "personal" }, { text, ...fields }, forged);
    }

    return {
      config: { appId: APP_ID, apiUrl: url, token },
      users: { ann: "29:1XJKJMvc5GBtc2JwZq0oj8tHZmzrQgFmB39ann", bob: "29:1GcS4EyB_oSI8A88XmWBN7NJFyMqe3QGnJdbob" },
      room: ROOM,
      botId: BOT.id,
      dm,
      /** A post in a channel, which begins a thread unless it names one. */
      group(user, text, { mention = false, thread, id = String(++count) } = {}) {
        const at = `<at>${BOT.name}</at>`;
        const conversation = { id: `${ROOM};messageid=${thread ?? id}`, conversationType: "channel", isGroup: true };
        const mentioning = { text: `${at}&nbsp;${text}`, entities: [{ type: "mention", text: at, mentioned: BOT }] };
        const [from, body] = [
          { user: { displayName: `User ${user.slice(-3)}` } },
          { contentType: "text", content: text },
        ];
        posts.push({ id, replyToId: thread, createdDateTime: SENT_AT, from, body });
        const channelData = { tenant: { id: TENANT_ID }, team: { aadGroupId: "team-1" }, channel: { id: ROOM } };
        return post(user, conversation, { id, text, channelData, ...(mention && mentioning) });
      },
      press(user, label) {
        const { id, buttons } = sent.findLast(({ to, buttons }) => to === user && buttons);
        return dm(user, undefined, { fields: { replyToId: id, value: buttons.find((b) => b.label === label).data } });
      },
      attach(user, { name, mimeType, data }) {
        const contentUrl = `${url}/v3/attachments/${uploads.push(data) - 1}`;
        return dm(user, "", { fields: { attachments: [{ name, contentType: mimeType, contentUrl }] } });
      },
    };
  });
}
