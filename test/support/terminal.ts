// Runs the built CLI in a real pseudo-terminal, which util-linux's `script` provides.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished } from "vitest";
import { BIN } from "./bin.mjs";
import { eventually } from "./waiting.ts";

export const hasTerminal = String(spawnSync("script", ["--version"]).stdout).includes("util-linux");
export const KEYS = { enter: "\r", down: "\x1b[B", up: "\x1b[A", clear: "\x15", interrupt: "\x03" };

export function inTerminal(env: NodeJS.ProcessEnv, ...args: string[]) {
  const words = [process.execPath, BIN, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  const child = spawn("script", ["-qec", `stty cols 160 rows 50; exec ${words.join(" ")}`, "/dev/null"], {
    env: { ...env, TERM: "xterm" },
  });
  const ended = once(child, "close").then(([code]) => code as number | null);
  let output = "";
  let readTo = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));

  const terminal = {
    ended,
    /** All that was printed. */
    screen: () => stripVTControlCharacters(output),
    /** Waits for words that come after those last waited for. */
    async shows(words: string) {
      await eventually(() => expect(terminal.screen().slice(readTo)).toContain(words));
      readTo = terminal.screen().indexOf(words, readTo) + words.length;
    },
    press: (keys: string) => void child.stdin.write(keys),
    async answer(question: string, keys = "") {
      await terminal.shows(question);
      terminal.press(keys + KEYS.enter);
    },
    /** Moves down a list until `label` is the chosen one. */
    async choose(question: string, label: string) {
      await terminal.shows(question);
      for (await terminal.shows("● "); !terminal.screen().startsWith(label, readTo); await terminal.shows("● "))
        terminal.press(KEYS.down);
      terminal.press(KEYS.enter);
    },
    /** As when its window is closed. */
    close: () => (child.kill("SIGKILL"), ended),
  };
  onTestFinished(() => terminal.close().then(() => {}));
  return terminal;
}
