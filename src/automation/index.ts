import type { Services } from "../turn/services.ts";

export class Automation {
  constructor(readonly services: Services) {}
  start(): void {}
  addCronJob(_job: unknown): void {}
  async stopped(): Promise<void> {}
}
