// `gateway.onReply`: the host's last look at everything that a chat is sent.
import { isDeepStrictEqual } from "node:util";
import { MINUTE } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { HawserError } from "../base/errors.ts";
import { type Button, buttonsIn, textIn } from "../base/parts.ts";
import type { Address } from "../channel/envelope.ts";
import type { Delivery } from "../delivery/delivery.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import { checkReply, type Reply, type ReplyFile } from "./reply.ts";
import { contentOf, hookFilesOf, storeFiles } from "./reply-files.ts";

export interface OutboundReply {
  text: string;
  files: ReplyFile[];
  buttons: Button[];
}

export interface ReplyInfo {
  to: Address;
  /** False for Hawser's own words, which are shown as they are. A changed reply is read in the same way. */
  isMarkdown: boolean;
}

/** It may change the reply in place, or return another. An empty one is not sent. */
export type ReplyHook = (reply: OutboundReply, info: ReplyInfo) => Reply | void | Promise<Reply | void>;

export interface ReplyHookOptions {
  /** Streamed previews do not pass the hook, so they are off while it is set, unless this is true. */
  keepPreviews?: boolean;
}

export class ReplyHooks {
  readonly #all = new Set<{ hook: ReplyHook } & ReplyHookOptions>();

  constructor(private readonly services: Needs<"store" | "clock">) {}

  get allowsPreviews(): boolean {
    return this.#all.size === 0 || [...this.#all].every(({ keepPreviews }) => keepPreviews);
  }

  /** Returns a function that removes it. */
  add(hook: ReplyHook, options?: ReplyHookOptions): () => void {
    if (typeof hook !== "function") throw new HawserError("bad-input", "onReply takes a function.");
    const entry = { hook, ...options };
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }

  areDue({ parts, hasPassedHooks }: Delivery): boolean {
    return this.#all.size > 0 && !hasPassedHooks && parts.length > 0;
  }

  /** The delivery as the hooks leave it. Its new files are stored. */
  async apply({ id, body: delivery }: QueueItem<Delivery>): Promise<Delivery> {
    const { store, clock } = this.services;
    const info = { to: structuredClone(delivery.to), isMarkdown: !delivery.literal };
    let reply = await this.#read(delivery);
    for (const { hook } of this.#all) {
      const returned = await within(clock, MINUTE, (async () => hook(reply, info))(), tooSlow);
      if (returned === undefined || returned === null) continue;
      checkReply(returned, "What onReply returned");
      const { text = "", files = [], buttons = [] } = typeof returned === "string" ? { text: returned } : returned;
      reply = { text, files: [...files], buttons: [...buttons] };
    }

    const checked = checkReply(reply, "The reply that onReply changed");
    const fileParts = ({ parts }: Pick<Delivery, "parts">): unknown[] => parts.filter(({ type }) => type === "file");
    // An export that was emptied is no longer a file.
    const fileName = reply.text ? delivery.fileName : undefined;
    const passed = { ...delivery, parts: checked.parts, fileName, hasPassedHooks: true };
    if (isDeepStrictEqual(fileParts(checked), fileParts(delivery))) return passed;
    const { content, files } = contentOf(store, checked, hookFilesOf(id));
    if (files) await storeFiles(store, files);
    return { ...passed, filesOf: content.filesOf };
  }

  async #read({ parts, filesOf = "" }: Delivery): Promise<OutboundReply> {
    const files: ReplyFile[] = [];
    for (const part of parts) {
      if (part.type !== "file") continue;
      const data = await this.services.store.files?.get(filesOf, part.fileId!);
      if (data) files.push({ name: part.name, mimeType: part.mimeType, data });
    }
    return { text: textIn(parts), files, buttons: structuredClone(buttonsIn(parts)) };
  }
}

function tooSlow(): never {
  throw new HawserError("bad-input", "An onReply hook did not end within a minute.");
}
