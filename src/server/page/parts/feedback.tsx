// How the page asks before it acts, and says what came of it.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { address } from "../state/address.ts";
import { connection } from "../state/connection.ts";
import type { Live } from "../state/use-live.ts";
import { useValue, Value } from "../state/value.ts";
import { Icon } from "./icon.tsx";

interface Question {
  title: string;
  body: ComponentChildren;
  /** The words on the button that says yes. */
  action: string;
  /** The words on the other button. Default: Cancel. */
  refusal?: string;
  /** Resolves to a note of what was done. */
  run(): Promise<string>;
}

const NOTE_LASTS_MS = 8000;

const question = new Value<Question | undefined>(undefined);
const note = new Value<{ text: string; isFailure: boolean } | undefined>(undefined);

export function confirmFirst(asked: Question): void {
  question.set(asked);
}

/** Runs what the user asked for. `failure` begins the note if it fails, as in "Ann was not approved." */
export async function attempt(failure: string, action: () => Promise<string | void>): Promise<void> {
  try {
    const text = await action();
    note.set(text ? { text, isFailure: false } : undefined);
  } catch (error) {
    note.set({ text: `${failure} ${(error as Error).message}`, isFailure: true });
  }
}

export function Confirmation(): VNode {
  const asked = useValue(question);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => asked && dialog.current!.showModal(), [asked]);
  const agree = (): void => {
    dialog.current!.close();
    void attempt("That did not work.", () => asked!.run());
  };
  return (
    <dialog ref={dialog} aria-labelledby="question">
      <h2 id="question">{asked?.title}</h2>
      <div class="question">{asked?.body}</div>
      <footer>
        <button autofocus onClick={() => dialog.current!.close()}>
          {asked?.refusal ?? "Cancel"}
        </button>
        <button class="danger" onClick={agree}>
          {asked?.action}
        </button>
      </footer>
    </dialog>
  );
}

export function Note(): VNode {
  const shown = useValue(note);
  const state = useValue(connection);
  // A failure stays until it is read, or until the gateway is back.
  useEffect(() => {
    if (state === "live") note.set(undefined);
  }, [state]);
  useEffect(() => address.listen(() => note.set(undefined)), []);
  useEffect(() => {
    const timer = shown && !shown.isFailure ? setTimeout(() => note.set(undefined), NOTE_LASTS_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="notes" aria-live="polite">
      {shown && (
        <p class={shown.isFailure ? "note bad" : "note"} role={shown.isFailure ? "alert" : undefined}>
          <Icon name={shown.isFailure ? "warning" : "check"} />
          <span>{shown.text}</span>
          <button class="plain" aria-label="Dismiss" onClick={() => note.set(undefined)}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </div>
  );
}

/** Shows that `live` is loading, or why it failed. A lost connection is the banner's to explain. */
export function Progress({
  live,
  what,
}: {
  live: Pick<Live<unknown>, "data" | "error"> & { reload(): unknown };
  what: string;
}): VNode | null {
  const { data, error } = live;
  if (data === undefined && !error)
    return (
      <p class="loading" role="status">
        <span class="spinner" />
        Loading {what}…
      </p>
    );
  if (!error || (data !== undefined && !error.code)) return null;
  return (
    <p class="failed" role="alert">
      <Icon name="warning" />
      <span>
        Could not load {what}. {error.message}
      </span>
      <button onClick={() => void live.reload()}>Try again</button>
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}
