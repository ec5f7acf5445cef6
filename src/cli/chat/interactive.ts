import { once } from "node:events";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../base/errors.ts";
import type { ChatLine } from "../../server/protocol.ts";
import type { Conversation } from "./conversation.ts";
import { printable } from "../output.ts";
import { saveFile } from "./save-file.ts";
import { Screen, styled } from "./screen.ts";

interface Message {
  text: string;
  /** How much of it is printed for good. The rest is the draft above the prompt. */
  printed: number;
}

/** The chat for a person: replies stream in above the prompt, which never stops taking input. */
export class InteractiveChat {
  readonly #screen = new Screen();
  /** The latest, since one may grow again after a command's reply. */
  readonly #messages = new LRUCache<string, Message>({ max: 100 });
  #current: Message | undefined;

  show(line: ChatLine): void {
    if (line.type === "message") this.#showMessage(line.id, printable(line.text));
    else if (line.type === "file") this.#note(saveFile(line));
    else if (line.type === "remove" && this.#messages.get(line.id) === this.#current) this.#dropDraft();
    else if (line.type === "done") this.#endMessage();
    else if (line.type === "typing" && !this.#current) this.#screen.draw("", styled("dim", "…"));
  }

  /** Makes room above the prompt for something that `write` puts on standard error. */
  aside(write: () => void): void {
    this.#screen.above(write);
  }

  async run(conversation: Conversation): Promise<void> {
    const screen = this.#screen;
    const input = screen.open();
    const say = (text: string): Promise<void> =>
      conversation.say(text).catch((error: unknown) => (screen.isOpen ? this.#note(messageOf(error)) : undefined));
    input.on("line", (text) => {
      screen.forgetPrompt();
      if (this.#current) this.#current.printed = this.#current.text.length;
      screen.draw("");
      if (text.trim()) void say(text);
    });
    let hasAskedToStop = false;
    // Ctrl-C clears the line, or else stops the running turn, or else leaves.
    input.on("SIGINT", () => {
      if (input.line) {
        input.write(null, { ctrl: true, name: "e" });
        input.write(null, { ctrl: true, name: "u" });
      } else if (conversation.isWaiting && !hasAskedToStop) {
        hasAskedToStop = true;
        void say("/stop").finally(() => (hasAskedToStop = false));
      } else input.close();
    });
    screen.draw("");
    await conversation.whileOpen(once(input, "close")).finally(() => input.close());
  }

  close(): void {
    this.#endMessage();
  }

  #note(text: string): void {
    this.#endMessage();
    this.#screen.draw(`${styled("dim", printable(text))}\n\n`);
  }

  #showMessage(id: string, text: string): void {
    const message = this.#messages.get(id) ?? { text, printed: 0 };
    if (message !== this.#current) this.#endMessage();
    // A rewrite, such as a fallback model's answer, cannot take back what is printed.
    if (!text.startsWith(message.text.slice(0, message.printed))) message.printed = 0;
    message.text = text;
    this.#messages.set(id, message);
    this.#current = message;

    const from = message.printed;
    message.printed = Math.max(from, text.lastIndexOf("\n") + 1);
    // A draft can be redrawn only while it fits the screen.
    const { rows, columns } = process.stdout;
    if (text.length - message.printed > (rows * columns) / 4) message.printed = text.length;
    this.#screen.draw(asLines(text.slice(from, message.printed)), text.slice(message.printed));
  }

  #endMessage(): void {
    const message = this.#current;
    if (!message) return this.#dropDraft();
    this.#current = undefined;
    this.#screen.draw(`${asLines(message.text.slice(message.printed))}\n`);
    message.printed = message.text.length;
  }

  #dropDraft(): void {
    this.#current = undefined;
    this.#screen.draw("");
  }
}

function asLines(text: string): string {
  return text && !text.endsWith("\n") ? `${text}\n` : text;
}
