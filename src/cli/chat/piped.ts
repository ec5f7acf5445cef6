import { createInterface } from "node:readline";
import type { ChatLine } from "../../server/protocol.ts";
import type { Conversation } from "./conversation.ts";
import { print, printable } from "../output.ts";
import { saveFile } from "./save-file.ts";

/** The chat for scripts: one line in, its whole replies out, then the next line. */
export class PipedChat {
  /** What is printed cannot be edited, so a message waits here until it is whole. */
  readonly #held = new Map<string, string>();

  show(line: ChatLine): void {
    if (line.type === "message") this.#held.set(line.id, line.text);
    else if (line.type === "remove") this.#held.delete(line.id);
    else if (line.type === "file" && line.text) this.#held.set(`file ${this.#held.size}`, line.text);
    else if (line.type === "file") console.error(printable(saveFile(line)));
    else if (line.type === "done") this.close();
  }

  aside(write: () => void): void {
    write();
  }

  async run(conversation: Conversation): Promise<void> {
    const input = createInterface({ input: process.stdin, crlfDelay: Infinity });
    const sendAll = async (): Promise<void> => {
      for await (const line of input) if (line.trim()) await conversation.say(line);
    };
    await conversation.whileOpen(sendAll()).finally(() => process.stdin.destroy());
  }

  close(): void {
    for (const text of this.#held.values()) print(text);
    this.#held.clear();
  }
}
