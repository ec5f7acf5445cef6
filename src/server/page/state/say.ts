import { post } from "./api.ts";
import { Value } from "./value.ts";

/** Counts what this tab has sent. */
export const sent = new Value(0);

let last: Promise<unknown> = Promise.resolve();

/** Writes in the web chat. Messages are stored in the order of the calls, and one `id` only once. */
export function say(text: string, files: File[], id: string): Promise<void> {
  const form = formOf(text, id);
  for (const file of files) form.append("files", file);
  return send(form);
}

/** Presses a button that stands for this text. */
export function press(text: string): Promise<void> {
  const form = formOf(text, crypto.randomUUID());
  form.set("button", "");
  return send(form);
}

function formOf(text: string, id: string): FormData {
  const form = new FormData();
  form.set("id", id);
  form.set("text", new Blob([text]));
  return form;
}

async function send(form: FormData): Promise<void> {
  sent.set(sent.current + 1);
  await (last = last.catch(() => {}).then(() => post("/page/say", form)));
}
