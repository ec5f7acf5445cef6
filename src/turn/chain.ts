import { HawserError } from "../base/errors.ts";
import { callerOf } from "../commands/command.ts";
import type { Registry } from "../commands/registry.ts";
import { answer } from "./answer.ts";
import type { Middleware } from "./context.ts";
import type { Exchange } from "./exchange.ts";
import type { Job } from "../inbox/job.ts";

/** The host's middleware, and at its end a command or the agent. */
export class Chain {
  #middleware: readonly Middleware[] = [];

  constructor(private readonly registry: Registry) {}

  use(middleware: Middleware): void {
    this.#middleware = [...this.#middleware, middleware];
  }

  run(exchange: Exchange): Promise<void> {
    // Nothing from someone who is not admitted reaches the host.
    return this.#dispatch(exchange, exchange.job.guest ? [] : this.#middleware, 0);
  }

  async #dispatch(exchange: Exchange, middleware: readonly Middleware[], index: number): Promise<void> {
    const step = middleware[index];
    if (!step) return exchange.command ? this.#runCommand(exchange, exchange.command) : answer(exchange);
    let rest: Promise<void> | undefined;
    let hasEnded = false;
    await step(exchange, () => {
      if (rest) throw new HawserError("bad-input", "A middleware called next() twice.");
      rest = this.#dispatch(exchange, middleware, index + 1);
      const noteEnd = (): boolean => (hasEnded = true);
      rest.then(noteEnd, noteEnd);
      return rest;
    });
    // A middleware that forgot to await next() must not cost the user their answer.
    if (!hasEnded) await rest;
  }

  async #runCommand(exchange: Exchange, { name, args }: NonNullable<Job["command"]>): Promise<void> {
    const command = this.registry.get(name);
    const caller = callerOf(exchange.services, exchange.envelope, exchange.key);
    const refusal = command ? command.refusal?.(caller, args) : `/${name} is no longer a command.`;
    const reply = refusal ?? (await command?.run(exchange, args));
    const text = [exchange.interrupted, reply].filter(Boolean).join(" ");
    exchange.interrupted = undefined;
    if (text) exchange.sendHome({ text, literal: true });
  }
}
