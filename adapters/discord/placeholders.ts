import { type APIMessage, MessageFlags, type RawFile, type RequestData, type REST, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { type Clock, SendError } from "../../src/channel/index.ts";
import { hasStatus, sendErrorOf } from "./rest.ts";

const DEFERRAL_DEADLINE_MS = 3000;
const TOKEN_LIFE_MS = 15 * 60_000;

interface Handle {
  token: string;
  receivedAt: number;
}

interface Placeholder {
  waiting: Promise<boolean>;
  /** The nonce of the piece that took it, so that a retry of that piece lands in the same message. */
  takenBy?: string;
  /** Whether that piece's last attempt failed in a way that passes. It may have landed all the same. */
  awaitsRetry?: boolean;
}

/** The "thinking…" messages that deferred commands leave. The first piece of a command's reply takes its place. */
export class Placeholders {
  readonly #known = new LRUCache<string, Placeholder>({ max: 1000 });

  constructor(
    private readonly rest: REST,
    private readonly applicationId: string,
    private readonly clock: Clock,
  ) {}

  /** Returns the `replyHandle`. `deferred` tells whether Discord took the deferral. */
  expect(token: string, deferred: Promise<boolean>): string {
    const earlier = this.#known.get(token);
    if (earlier) earlier.waiting = earlier.waiting.then((waiting) => waiting || deferred);
    else this.#known.set(token, { waiting: deferred });
    return JSON.stringify({ token, receivedAt: this.clock.now() } satisfies Handle);
  }

  /** Returns the message's id, or nothing if the placeholder is taken, expired or was never made. */
  async fill(replyHandle: string, nonce: string, request: RequestData): Promise<string | undefined> {
    const { token, receivedAt } = JSON.parse(replyHandle) as Handle;
    const age = this.clock.now() - receivedAt;
    if (age >= TOKEN_LIFE_MS) return undefined;
    const route = Routes.webhookMessage(this.applicationId, token);
    try {
      const placeholder = this.#known.get(token) ?? (await this.#recover(token, age));
      if (!(await placeholder.waiting) || !(await this.#take(placeholder, token, nonce))) return undefined;
      const message = await this.rest.patch(route, { ...request, auth: false }).catch((error: unknown) => {
        // What stands in for a refused piece must be posted, since only a post's nonce keeps it from being repeated.
        placeholder.awaitsRetry = sendErrorOf(error).kind === "passing";
        throw error;
      });
      return (message as APIMessage).id;
    } catch (error) {
      if (hasStatus(error, 401, 404)) return undefined;
      throw error;
    }
  }

  /** A further message that only the command's sender sees. Returns its id, or nothing if the token has expired. */
  async followPrivately(
    replyHandle: string,
    fields: { flags: number },
    files?: RawFile[],
  ): Promise<string | undefined> {
    const { token, receivedAt } = JSON.parse(replyHandle) as Handle;
    if (this.clock.now() - receivedAt >= TOKEN_LIFE_MS) return undefined;
    const request = { body: { ...fields, flags: fields.flags | MessageFlags.Ephemeral }, files, auth: false };
    try {
      return ((await this.rest.post(Routes.webhook(this.applicationId, token), request)) as APIMessage).id;
    } catch (error) {
      if (hasStatus(error, 401, 404)) return undefined;
      throw error;
    }
  }

  /** A piece may be erased while it awaits its retry, so another takes its place if Discord still shows the placeholder. */
  async #take(placeholder: Placeholder, token: string, nonce: string): Promise<boolean> {
    if ((placeholder.takenBy ?? nonce) !== nonce) {
      const isShown = placeholder.awaitsRetry && (await this.#isShown(token));
      // Another attempt may have begun while Discord was being asked.
      if (!isShown || !placeholder.awaitsRetry) return false;
    }
    placeholder.takenBy = nonce;
    placeholder.awaitsRetry = false;
    return true;
  }

  async #isShown(token: string): Promise<boolean> {
    const original = await this.rest.get(Routes.webhookMessage(this.applicationId, token), { auth: false });
    const { flags = 0 } = original as APIMessage;
    return (flags & MessageFlags.Loading) !== 0;
  }

  /** Asks Discord about a command that was deferred before a restart, or by another gateway. */
  async #recover(token: string, age: number): Promise<Placeholder> {
    try {
      const placeholder = { waiting: Promise.resolve(await this.#isShown(token)) };
      this.#known.set(token, placeholder);
      return placeholder;
    } catch (error) {
      if (!hasStatus(error, 404) || age >= DEFERRAL_DEADLINE_MS) throw error;
      throw new SendError("passing", "The command's deferral has not reached Discord yet");
    }
  }
}
