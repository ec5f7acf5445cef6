import { Hono } from "hono";
import { z } from "zod";
import { HawserError } from "../../base/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../../base/limits.ts";
import type { Runtime } from "../../gateway/runtime.ts";
import { findTranscript } from "../../operator/lookup.ts";
import { MAX_UPLOADS } from "../protocol.ts";
import { bodyOf, checked, limitedTo } from "../requests.ts";
import type { Usage } from "../usage.ts";
import { sessionRef } from "./conversation.ts";
import { PageApi } from "./page-api.ts";
import type { WebChat } from "./web-chat.ts";

const typedMessage = z.strictObject({
  id: z.string().min(1).max(64),
  /** The page sends it as a file, since a form would change the line breaks of a string. */
  text: z.string(),
  files: z.array(z.file().max(MAX_ATTACHMENT_BYTES, "A file may have 10 MiB at most.")).max(MAX_UPLOADS),
});
const fileRef = z.strictObject({ ...sessionRef, fileId: z.string().regex(/^[0-9a-f]{32}$/) });

export function pageRoutes(runtime: Runtime, chat: WebChat, usage: Usage): Hono {
  const { services } = runtime;
  const api = new PageApi(runtime, usage, chat.asides);
  return new Hono()
    .post("/say", limitedTo((MAX_UPLOADS * MAX_ATTACHMENT_BYTES) / 2 ** 20 + 1), async (c) => {
      const form = await c.req.formData().catch(() => new FormData());
      const text = form.get("text");
      const { files, ...typed } = checked(typedMessage, {
        id: form.get("id"),
        text: text instanceof Blob ? await text.text() : text,
        files: form.getAll("files"),
      });
      const uploads = (files as File[]).map(async (file) => ({
        name: file.name.slice(0, 200),
        mimeType: file.type || "application/octet-stream",
        data: new Uint8Array(await file.arrayBuffer()),
      }));
      await chat.say({ ...typed, isButton: form.has("button"), uploads: await Promise.all(uploads) });
      return c.json({});
    })
    .use(limitedTo(1))
    .post("/watch", () => {
      if (services.closing.aborted) throw new HawserError("closed", "The gateway is stopping.");
      return chat.changes.watch();
    })
    .post("/file", async (c) => {
      const { fileId, ...ref } = await bodyOf(c, fileRef);
      const data = await services.store.files?.get((await findTranscript(services, ref)).name, fileId);
      if (!data) throw new HawserError("not-found", "This file is no longer stored.");
      // Never under its own type, which may be one that a browser runs.
      return new Response(Buffer.from(data), { headers: { "content-type": "application/octet-stream" } });
    })
    .post("/:method", async (c) => {
      const input = await bodyOf(c, z.unknown());
      const began = performance.now();
      const answer = await api.call(c.req.param("method"), input);
      // The page asks less often for what costs the gateway more.
      return Response.json(answer, {
        headers: { "server-timing": `work;dur=${Math.round(performance.now() - began)}` },
      });
    });
}
