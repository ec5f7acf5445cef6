// A stand-in for the WhatsApp Cloud API.
import { createHmac } from "node:crypto";
import { startPlatform } from "./platform.mjs";

const NUMBER_ID = "106540352242922";
const FAILURES = {
  "rate-limit": [429, 130429, "Rate limit hit"],
  "pair-limit": [400, 131056, "Pair rate limit hit"],
  "server-error": [500, 131000, "Something went wrong"],
  refusal: [400, 131030, "Recipient phone number not in allowed list"],
  "bad-login": [401, 190, "Error validating access token"],
  invalid: [400, 100, "Invalid parameter"],
};

export function startWhatsApp() {
  const config = { accessToken: "EAAG0token0for0tests", appSecret: "5ec4e7f0a7e575", verifyToken: "verify-me-123" };
  const uploads = new Map();
  const typing = [];
  let count = 0;

  return startPlatform(({ app, url, sent, show, deliver, nextFailure }) => {
    function refuse(c, failure) {
      const [status, code, message] = FAILURES[failure];
      return c.json({ error: { code, message, type: "OAuthException" } }, status);
    }

    app.use((c, next) =>
      c.req.header("authorization") === `Bearer ${config.accessToken}` ? next() : refuse(c, "bad-login"),
    );
    app.post(`/:version/${NUMBER_ID}/media`, async (c) => {
      const id = `media-${++count}`;
      const file = (await c.req.formData()).get("file");
      if (!/^(text\/plain|image\/(png|jpeg)|application\/pdf)$/.test(file.type)) return refuse(c, "invalid");
      uploads.set(id, new Uint8Array(await file.arrayBuffer()));
      return c.json({ id });
    });
    app.post(`/:version/${NUMBER_ID}/messages`, async (c) => {
      const { to, type, interactive, status, message_id, ...body } = await c.req.json();
      if (status === "read") return (typing.push(message_id), c.json({ success: true }));
      const text = body.text?.body ?? interactive?.body.text;
      const buttons = interactive?.action.buttons?.map(({ reply }) => ({ label: reply.title, id: reply.id }));
      const isInvalid = text?.length > 4096 || buttons?.length > 3 || buttons?.some(({ id }) => id.length > 256);
      const failure = nextFailure() ?? (isInvalid && "invalid");
      if (failure) return refuse(c, failure);
      const { id } = show({
        id: `wamid.out${++count}`,
        to,
        type,
        text,
        buttons,
        link: interactive?.action.parameters,
        file: uploads.get(body[type]?.id),
      });
      return c.json({ messaging_product: "whatsapp", messages: [{ id }] });
    });

    /** One request, which may hold several messages. */
    function batch(from, contents, { forged = false, numberId = NUMBER_ID, statuses } = {}) {
      const messages = contents.map((each) => ({ from, id: `wamid.in${++count}`, timestamp: "1760000000", ...each }));
      const contacts = [{ wa_id: from, profile: { name: `User ${from}` } }];
      const value = {
        messaging_product: "whatsapp",
        metadata: { phone_number_id: numberId },
        contacts,
        messages,
        statuses,
      };
      return post({ field: "messages", value }, forged);
    }

    function post(change, forged) {
      const body = JSON.stringify({ object: "whatsapp_business_account", entry: [{ id: "1", changes: [change] }] });
      const signature = createHmac("sha256", forged ? "wrong" : config.appSecret).update(body);
      return deliver({ body, headers: { "x-hub-signature-256": `sha256=${signature.digest("hex")}` } });
    }

    return {
      config: { ...config, phoneNumberId: NUMBER_ID, apiUrl: url },
      users: { ann: "5511999990001", bob: "5511999990002" },
      /** The messages for which typing was shown. */
      typing,
      batch,
      dm: (from, text, { fields, ...options } = {}) =>
        batch(from, [{ type: "text", text: { body: text }, ...fields }], options),
      /** A user's id changes with their phone number. */
      changeId(previous, current) {
        const user_id_update = [{ user_id: { previous, current } }];
        return post({ field: "user_id_update", value: { metadata: { phone_number_id: NUMBER_ID }, user_id_update } });
      },
      press(from, label) {
        const { id, buttons } = sent.findLast(({ to, buttons }) => to === from && buttons);
        const button_reply = { id: buttons.find((button) => button.label === label).id, title: label };
        const interactive = { type: "button_reply", button_reply };
        return batch(from, [{ type: "interactive", interactive, context: { id } }]);
      },
    };
  });
}
