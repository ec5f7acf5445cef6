// A stand-in for Twilio's messaging API.
import { createHmac } from "node:crypto";
import { startPlatform, WEBHOOK_URL } from "./platform.mjs";

const FAILURES = {
  "rate-limit": [429, 20429, "Too Many Requests"],
  "server-error": [500, 20500, "Internal Server Error"],
  refusal: [400, 21610, "Attempt to send to unsubscribed recipient"],
  "bad-login": [401, 20003, "Authenticate"],
  "too-long": [400, 21617, "The message body exceeds the 1600 character limit"],
};

export function startTwilio() {
  const config = { accountSid: "AC-for-tests", authToken: "7w1l10-70k3n-f0r-7e575", phoneNumber: "+15005550006" };
  const uploads = [];
  let count = 0;

  return startPlatform(({ app, url, show, deliver, nextFailure }) => {
    function refuse(c, failure) {
      const [status, code, message] = FAILURES[failure];
      return c.json({ status, code, message }, status);
    }

    const login = `Basic ${btoa(`${config.accountSid}:${config.authToken}`)}`;
    app.use((c, next) => (c.req.header("authorization") === login ? next() : refuse(c, "bad-login")));
    app.get("/media/:index", (c) => c.body(uploads[c.req.param("index")]));
    app.post(`/2010-04-01/Accounts/${config.accountSid}/Messages.json`, async (c) => {
      const { To: to, From: from, Body: text } = await c.req.parseBody();
      const failure = nextFailure() ?? (text.length > 1600 && "too-long");
      if (failure) return refuse(c, failure);
      const { id } = show({ id: `SMout${++count}`, to, text });
      return c.json({ sid: id, to, from, body: text, direction: "outbound-api", status: "queued" }, 201);
    });

    function dm(From, Body, { fields, forged } = {}) {
      const own = { AccountSid: config.accountSid, To: config.phoneNumber, SmsStatus: "received", NumMedia: "0" };
      const form = new URLSearchParams({ ...own, MessageSid: `SMin${++count}`, From, Body, ...fields });
      form.sort();
      const signature = createHmac("sha1", forged ? "wrong" : config.authToken).update(
        WEBHOOK_URL + [...form].flat().join(""),
      );
      const headers = {
        "x-twilio-signature": signature.digest("base64"),
        "content-type": "application/x-www-form-urlencoded",
      };
      return deliver({ body: form.toString(), headers });
    }

    return {
      config: { ...config, apiUrl: url, webhookUrl: WEBHOOK_URL },
      users: { ann: "+15005550001", bob: "+15005550002" },
      dm,
      attach(from, { mimeType, data }, text = "Look") {
        const MediaUrl0 = `${url}/media/${uploads.push(data) - 1}`;
        return dm(from, text, { fields: { NumMedia: "1", MediaUrl0, MediaContentType0: mimeType } });
      },
    };
  });
}
