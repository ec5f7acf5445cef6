import { expect, it } from "vitest";
import { serve } from "./support.ts";

it("answers a picture that comes with no text, once, and only if its request is genuine", async () => {
  const { rig, ann, turns } = await serve("twilio");
  const fields = { NumMedia: "1", MediaUrl0: `${rig.config.apiUrl}/media/0`, MediaContentType0: "image/png" };
  expect(await rig.dm(ann, "", { fields, forged: true })).toBe(401);
  await rig.dm(ann, "", { fields: { ...fields, SmsStatus: "delivered" } });
  await rig.attach(ann, { mimeType: "image/png", data: Buffer.from("89504e470d0a1a0a", "hex") }, "");
  await rig.redeliver();
  await rig.dm(ann, "end");
  await rig.next(({ text }) => text === "re: end");
  expect(turns.map(({ attachments = [] }) => attachments.map(({ mimeType }) => mimeType))).toEqual([["image/png"], []]);
});
