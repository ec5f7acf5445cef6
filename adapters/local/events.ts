/** What a terminal is told. A `message` with a known id replaces the earlier one. */
export type ChatEvent =
  | { type: "message"; id: string; text: string }
  | { type: "remove"; id: string }
  | { type: "typing" }
  | FileEvent;

/** A text file comes as its text, and any other in base64. */
export type FileEvent = { type: "file"; name: string; text?: string; base64?: string };
