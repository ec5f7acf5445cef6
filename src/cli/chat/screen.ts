import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from "node:readline";
import { styleText } from "node:util";

const { stdin, stdout } = process;

export function styled(style: "cyan" | "dim", text: string): string {
  return stdout.hasColors() ? styleText(style, text) : text;
}

/** A prompt that stays at the bottom, with what is being typed, while lines are printed above it. */
export class Screen {
  #input: Interface | undefined;

  get isOpen(): boolean {
    return this.#input !== undefined;
  }

  open(): Interface {
    const input = createInterface({ input: stdin, output: stdout, prompt: "", historySize: 200 });
    input.on("close", () => {
      erasePrompt(input);
      this.#input = undefined;
    });
    return (this.#input = input);
  }

  /** Prints whole lines for good, and above the prompt a `draft` line that the next call replaces. */
  draw(lines: string, draft = ""): void {
    this.above(() => {
      stdout.write(lines);
      this.#input?.setPrompt(`${draft && `${draft}\n`}${styled("cyan", "›")} `);
    });
  }

  above(write: () => void): void {
    const input = this.#input;
    if (!input) return write();
    // Drawn once more, so that readline has counted the prompt's rows as we do.
    input.prompt(true);
    const rows = erasePrompt(input);
    write();
    // Readline starts by moving up over the rows that it believes the prompt still has.
    stdout.write("\n".repeat(rows));
    input.prompt(true);
  }

  /** Call when a line has been entered: the prompt, draft included, has scrolled away with it. */
  forgetPrompt(): void {
    this.#input?.setPrompt("");
  }
}

/** Returns how many rows it moved up. */
function erasePrompt(input: Interface): number {
  const { rows } = input.getCursorPos();
  moveCursor(stdout, 0, -rows);
  cursorTo(stdout, 0);
  clearScreenDown(stdout);
  return rows;
}
