import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import type { TerminalChannel } from "../../adapters/local/terminal.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import { LineStream } from "./line-stream.ts";
import type { ChatLine } from "./protocol.ts";
import { bodyOf } from "./requests.ts";
import { type ChatNeeds, untilAnswered } from "./until-answered.ts";

const typedMessage = z.strictObject({ viewer: z.string(), id: z.string().min(1).max(64), text: z.string() });

/** `POST /attach` opens a terminal's stream, and `POST /say` takes what is typed there. */
export function chatRoutes(services: ChatNeeds & Needs<"log" | "closing">, channel: TerminalChannel): Hono {
  const streams = new Map<string, LineStream<ChatLine>>();

  const reportDone = (stream: LineStream<ChatLine>, id?: string): Promise<void> =>
    untilAnswered(services, channel, id, stream.ended).then(
      () => stream.write({ type: "done", id }),
      (error: unknown) => {
        if (!stream.ended.aborted) services.log.warn(`The terminal chat was cut off: ${messageOf(error)}`);
        stream.end();
      },
    );

  return new Hono()
    .post("/attach", () => {
      if (services.closing.aborted) throw new HawserError("closed", "The gateway is stopping.");
      const viewer = randomUUID();
      const stream = new LineStream<ChatLine>();
      let reporting: Promise<unknown> | undefined;
      const detach = channel.attach({
        id: viewer,
        show(event) {
          stream.write(event);
          if (event.type === "message") reporting ??= reportDone(stream).finally(() => (reporting = undefined));
        },
        isCaughtUp: () => stream.isCaughtUp,
        end: () => stream.end(),
      });
      streams.set(viewer, stream);
      stream.ended.addEventListener("abort", () => {
        detach();
        streams.delete(viewer);
      });
      stream.write({ type: "attached", viewer });
      return stream.response;
    })
    .post("/say", async (c) => {
      const { viewer, id, text } = await bodyOf(c, typedMessage);
      const stream = streams.get(viewer);
      if (!stream) throw new HawserError("not-found", "This chat is no longer attached, so the message was not taken.");
      const receipt = await channel.write(viewer, { id, text });
      void reportDone(stream, id);
      return c.json({ receipt });
    });
}
