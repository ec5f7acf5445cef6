/** What a terminal or a tab is told. A `message` with a known id replaces the earlier one. */
export type ChatEvent =
  | { type: "message"; id: string; text: string }
  | { type: "remove"; id: string }
  | { type: "typing" }
  | { type: "file"; name: string; text: string };
