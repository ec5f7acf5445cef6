import { type Content, diverted, notice, outboxItem, outboxLane } from "../delivery/delivery.ts";
import { addressOf, dockFault, followDock, originRoute, type Route } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";
import type { Draft } from "./draft.ts";

/** Addresses a job's replies, and puts them in its draft. */
export class Replies {
  constructor(
    private readonly services: Needs<"channels" | "directory">,
    private readonly draft: Draft,
  ) {}

  /** Where the job came from, or where background work was told to report. Undefined if that is nowhere. */
  get homeRoute(): Route | undefined {
    const { task, edit, botId, envelope } = this.draft.job;
    if (!task) return edit ? undefined : originRoute(envelope, botId);
    const { directory, channels } = this.services;
    const recipient = task.deliver ? (task.to ?? directory.people.owner.accounts[0]) : undefined;
    if (!recipient) return undefined;
    const to = addressOf(directory, channels, recipient);
    return { to, botId: channels.get(to)?.adapter.botId };
  }

  /** Where an answer goes at this moment: home, unless a dock redirects it. */
  get answerRoute(): Route | undefined {
    const home = this.homeRoute;
    return home && followDock(this.services.directory, this.services.channels, home);
  }

  sendHome(content: Content): void {
    const route = this.homeRoute;
    if (route) this.draft.changes.enqueue.push(outboxItem(route, content));
  }

  /** Sends along `answerRoute`. If the job's preview stands there, the answer takes its place. */
  sendAnswer(content: Content): void {
    const { draft } = this;
    const route = this.answerRoute;
    if (!route) return;
    const { preview } = draft.job;
    const fault = this.#dockFault(route);
    const replaces = !fault && preview && outboxLane(preview) === outboxLane(route) ? preview.messageId : undefined;
    if (replaces) draft.job = { ...draft.job, preview: undefined };
    draft.changes.enqueue.push(
      fault ? diverted({ ...route, ...content }, fault) : outboxItem(route, content, replaces),
    );
  }

  /** A line from the gateway that belongs with the answer. */
  sendNotice(text: string): void {
    const route = this.answerRoute;
    const isDockUsable = route && !this.draft.job.command && !this.#dockFault(route);
    if (isDockUsable) this.draft.changes.enqueue.push(outboxItem(route, notice(text)));
    else this.sendHome(notice(text));
  }

  #dockFault(route: Route): string | undefined {
    return dockFault(this.services.directory, this.services.channels, route);
  }
}
