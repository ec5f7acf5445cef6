import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { MAX_ATTACHMENT_BYTES } from "../../../base/limits.ts";
import { MAX_UPLOADS } from "../../protocol.ts";
import { press, say } from "../state/say.ts";
import { useValue, Value } from "../state/value.ts";
import { fileSize } from "../wording.ts";
import { attempt } from "./feedback.tsx";
import { Icon } from "./icon.tsx";

const DRAFT = "hawser.draft";

// These outlive the composer, so that a look at another view loses nothing.
const draft = new Value(sessionStorage.getItem(DRAFT) ?? "");
const attached = new Value<File[]>([]);
/** A message whose sending failed goes again under the same id, in case it was stored after all. */
let unsent: { id: string; text: string; files: File[] } | undefined;

draft.listen(() => sessionStorage.setItem(DRAFT, draft.current));

async function send(): Promise<void> {
  const [text, files] = [draft.current, attached.current];
  if (!text.trim() && files.length === 0) return;
  const id = unsent?.text === text && unsent.files === files ? unsent.id : crypto.randomUUID();
  draft.set("");
  attached.set([]);
  try {
    await say(text, files, id);
  } catch (error) {
    draft.set([text, draft.current].filter(Boolean).join("\n"));
    attached.set([...files, ...attached.current]);
    unsent = { id, text, files: attached.current };
    throw error;
  }
}

export function attach(chosen: FileList | null | undefined): void {
  const files = [...attached.current, ...(chosen ?? [])];
  void attempt("Nothing was attached.", async () => {
    const large = files.find(({ size }) => size > MAX_ATTACHMENT_BYTES);
    if (large) throw new Error(`${large.name} is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`);
    if (files.length > MAX_UPLOADS) throw new Error(`A message can have ${MAX_UPLOADS} files at most.`);
    attached.set(files);
  });
}

export function Composer({ isAnswering }: { isAnswering: boolean }): VNode {
  const [text, files] = [useValue(draft), useValue(attached)];
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  // On a touch screen this would open the keyboard over the conversation.
  useEffect(() => {
    if (matchMedia("(pointer: fine)").matches) box.current!.focus();
  }, []);
  useLayoutEffect(() => {
    const { style } = box.current!;
    style.height = "";
    if (text) style.height = `${box.current!.scrollHeight}px`;
  }, [text]);

  const submit = (event: Event): void => {
    event.preventDefault();
    void attempt("The message was not sent.", send);
  };
  const stop = (): void => {
    box.current!.focus();
    void attempt("The answer was not stopped.", () => press("/stop"));
  };
  return (
    <form class="composer" onSubmit={submit}>
      {files.length > 0 && (
        <ul class="attached" aria-label="Attached files">
          {files.map((file) => (
            <li class="file">
              <Icon name="file" />
              <span>
                <bdi>{file.name}</bdi>
                <small>{fileSize(file.size)}</small>
              </span>
              <button
                type="button"
                class="plain"
                aria-label={`Remove ${file.name}`}
                onClick={() => attached.set(files.filter((other) => other !== file))}
              >
                <Icon name="close" />
              </button>
            </li>
          ))}
        </ul>
      )}
      <div class="entry">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach(currentTarget.files);
            currentTarget.value = "";
          }}
        />
        <button
          type="button"
          class="plain"
          aria-label="Attach files"
          title="Attach files"
          onClick={() => picker.current!.click()}
        >
          <Icon name="attach" />
        </button>
        <textarea
          ref={box}
          id="draft"
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder="Write a message, or /help"
          value={text}
          onInput={(event) => draft.set(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
          onPaste={({ clipboardData }) => clipboardData?.files.length && attach(clipboardData.files)}
        />
        {isAnswering && (
          <button type="button" onClick={stop}>
            <Icon name="stop" />
            Stop
          </button>
        )}
        <button class="primary square" aria-label="Send" title="Send">
          <Icon name="send" />
        </button>
      </div>
    </form>
  );
}
