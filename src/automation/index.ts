import { HawserError, messageOf } from "../base/errors.ts";
import { parseWith } from "../config/parse.ts";
import { cronJobSchema } from "../config/schema.ts";
import type { Needs } from "../services.ts";
import { cronJob } from "./cron.ts";
import { heartbeat } from "./heartbeat.ts";
import { keepTimetable, type Recurring, type TimetableNeeds } from "./timetable.ts";

/** Cron jobs and the heartbeat. With neither configured, this loads nothing and sets no timer. */
export class Automation {
  readonly #recurring = new Map<string, Recurring>();
  /** Undefined until the start. */
  #running: Promise<void>[] | undefined;

  constructor(private readonly services: TimetableNeeds & Needs<"config" | "models">) {
    const { config } = services;
    for (const [index, job] of config.cron.jobs.entries())
      this.#add(cronJob(services, job, refuser("The config", `cron.jobs[${index}].`)));
    const beat = heartbeat(config, refuser("The config", "agents.defaults.heartbeat."));
    if (beat) this.#add(beat);
  }

  start(): void {
    this.#running = [...this.#recurring.values()].map((recurring) => this.#keep(recurring));
  }

  addCronJob(input: unknown): void {
    const refuse = refuser("The cron job", "");
    const job = parseWith(cronJobSchema, input, "The cron job");
    const recurring = cronJob(this.services, job, refuse);
    if (this.#recurring.has(recurring.name)) refuse("id", `"${job.id}" is used twice`);
    this.#add(recurring);
  }

  /** Resolves once the gateway is closing and nothing more will be submitted. */
  async stopped(): Promise<void> {
    await Promise.all(this.#running ?? []);
  }

  #add(recurring: Recurring): void {
    this.#recurring.set(recurring.name, recurring);
    this.#running?.push(this.#keep(recurring));
  }

  #keep(recurring: Recurring): Promise<void> {
    return keepTimetable(this.services, recurring).catch((error: unknown) =>
      this.services.log.error(`${recurring.name} has stopped: ${messageOf(error)}`),
    );
  }
}

function refuser(subject: string, path: string): (field: string, fault: string) => never {
  return (field, fault) => {
    throw new HawserError("bad-config", `${subject} is not valid:\n  ${path}${field}: ${fault}`);
  };
}
