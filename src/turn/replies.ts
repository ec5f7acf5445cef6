import { accountOf } from "../config/account.ts";
import { type Content, type Delivery, diverted, notice, outboxItem, outboxLane } from "../delivery/delivery.ts";
import { type DockFault, dockFault, followDock, originRoute, type Route, taskAddress } from "../delivery/routes.ts";
import type { Backlogs } from "../inbox/backlogs.ts";
import type { Said } from "../language/phrase.ts";
import { contentOf, storeFiles } from "../replies/reply-files.ts";
import type { CheckedReply } from "../replies/reply.ts";
import type { Needs } from "../services.ts";
import type { QueueItem } from "../store/port.ts";
import type { Draft } from "./draft.ts";

/** Addresses a job's replies, and puts them in its draft. */
export class Replies {
  constructor(
    private readonly services: Needs<"store" | "channels" | "directory">,
    private readonly draft: Draft,
    private readonly backlogs: Backlogs,
  ) {}

  /** Where the job came from, or where background work was told to report. Undefined if that is nowhere. */
  get homeRoute(): Route | undefined {
    const { task, edit, botId, envelope } = this.draft.job;
    if (!task) return edit ? undefined : originRoute(envelope, botId, this.draft.job);
    const to = taskAddress(this.services, task);
    return to && { to, botId: this.services.channels.get(to)?.adapter.botId };
  }

  /** Where an answer goes at this moment: home, unless a dock redirects it. */
  get answerRoute(): Route | undefined {
    const home = this.homeRoute;
    return home && followDock(this.services.directory, this.services.channels, home);
  }

  /** A host's reply as content, whose files this job's commit will store. With `transcript`, they stay beside it. */
  take(reply: CheckedReply, transcript?: string): Content {
    const { content, files } = contentOf(this.services.store, reply, transcript);
    if (files) this.draft.files.push(files);
    return transcript ? content : { ...content, isUnrecorded: true };
  }

  sendHome(content: Content): void {
    const route = this.homeRoute;
    if (route) this.draft.changes.enqueue.push(outboxItem(route, content));
  }

  /** Sends along `answerRoute`. If the job's preview stands there, the answer takes its place. */
  sendAnswer(content: Content): void {
    const { draft } = this;
    const item = this.#answerItem(content);
    if (!item) return;
    const { preview } = draft.job;
    if (preview && outboxLane(preview) === item.lane) {
      item.body.replaces = preview.messageId;
      draft.job = { ...draft.job, preview: undefined };
    }
    draft.changes.enqueue.push(item);
  }

  /** A reply along `answerRoute` that does not wait for the job's end. Its files are stored; the caller commits it. */
  async readyToSend(reply: CheckedReply): Promise<QueueItem<Delivery> | undefined> {
    const { store } = this.services;
    const { content, files } = contentOf(store, reply);
    if (files) await storeFiles(store, files);
    const item = this.#answerItem({ ...content, isUnrecorded: true });
    if (item) this.backlogs.add(accountOf(this.draft.job.envelope.origin), item);
    return item;
  }

  /** A line from the gateway that belongs with the answer. */
  sendNotice(text: Said): void {
    const route = this.answerRoute;
    const isDockUsable = route && !this.draft.job.command && !this.#dockFault(route);
    if (isDockUsable) this.draft.changes.enqueue.push(outboxItem(route, notice(text)));
    else this.sendHome(notice(text));
  }

  #answerItem(content: Content): QueueItem<Delivery> | undefined {
    const route = this.answerRoute;
    if (!route) return undefined;
    const fault = this.#dockFault(route);
    return fault ? diverted({ ...route, ...content }, fault) : outboxItem(route, content);
  }

  #dockFault(route: Route): DockFault | undefined {
    return dockFault(this.services.directory, this.services.channels, route);
  }
}
