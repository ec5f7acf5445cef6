import { post } from "./api.ts";
import { Value } from "./value.ts";

/** Counts what this tab has sent. */
export const sent = new Value(0);

let last: Promise<unknown> = Promise.resolve();

/** Writes in the web chat. Messages are stored in the order of the calls, and one `id` only once. */
export async function say(text: string, files: File[] = [], id: string = crypto.randomUUID()): Promise<void> {
  const form = new FormData();
  form.set("id", id);
  form.set("text", new Blob([text]));
  for (const file of files) form.append("files", file);
  sent.set(sent.current + 1);
  await (last = last.catch(() => {}).then(() => post("/page/say", form)));
}
