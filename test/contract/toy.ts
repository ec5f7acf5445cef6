import { SendError } from "../../src/channel/index.ts";

export const TOKEN = "toy-token-0123456789";
const MAX_LENGTH = 500;
const FAILURES = {
  "rate-limit": new SendError("passing", "429", 1000),
  "server-error": new Error("502"),
  refusal: new SendError("final", "403"),
};

/** A platform in memory that can do everything, with a right adapter for it and their harness. */
export function toy(flaws: { trustsAnyone?: boolean; ignoresFailedStore?: boolean } = {}) {
  const posts: any[] = [];
  const failures: Error[] = [];
  const uploads = new Map<string, Uint8Array>();
  let [host, last, acknowledged, count]: any[] = [undefined, undefined, false, 0];

  async function deliver(message, token = TOKEN) {
    last = message;
    if (token !== TOKEN && !flaws.trustsAnyone) return;
    acknowledged = await host.receive(structuredClone(message)).then(
      () => true,
      () => Boolean(flaws.ignoresFailedStore),
    );
  }
  const from = (user, fields, chatId = user) => ({
    id: `m${++count}`,
    text: "",
    origin: { chatType: chatId === "room" ? "group" : "direct", peerId: user, chatId },
    ...fields,
  });
  const post = (to, fields) => (
    posts.push({ id: `p${++count}`, place: to.chatId ?? to.peerId, ...fields }),
    `p${count}`
  );
  const at = (place) => posts.filter((each) => each.place === place);

  const adapter = {
    channel: "toy",
    secrets: [TOKEN],
    format: { maxLength: MAX_LENGTH },
    maxButtons: 4,
    maxFileBytes: 1000,
    listen: (given) => void (host = given),
    async send(this: void, to, { text, buttons }: any) {
      if (failures.length > 0) throw failures.shift();
      if (text.length > MAX_LENGTH) throw new SendError("final", "too long");
      return post(to, { text, buttons });
    },
    edit: async (_to, id, { text }) => void (posts.find((each) => each.id === id).text = text),
    remove: async (_to, id) => void posts.splice(posts.map((each) => each.id).indexOf(id), 1),
    sendFile: async (to, { data }) => void post(to, { data }),
    download: async ({ ref }) => new Response(uploads.get(ref)),
    async publishCommands(_commands) {},
  };

  return {
    adapter,
    write: (text, user) => deliver(from(user, { text })),
    shown: (place) => at(place).flatMap(({ text }) => text ?? []),
    mention: (text, user) => deliver(from(user, { text, addressed: true }, "room")),
    redeliver: () => deliver(last),
    acknowledged: () => acknowledged,
    forge: (text, user) => deliver(from(user, { text }), "wrong"),
    failNextSend: (failure) => failures.push(FAILURES[failure]),
    press(label, user) {
      const { buttons } = at(user).at(-1);
      return deliver(from(user, { button: buttons.find((button) => button.label === label).payload }));
    },
    attach({ name, mimeType, data }, user) {
      uploads.set(name, data);
      return deliver(from(user, { attachments: [{ ref: name, name, mimeType }] }));
    },
    files: (user) => at(user).flatMap(({ data }) => (data ? [data] : [])),
  };
}
