export default {
  fileRefused: "I could not send the file {name} here.",
  hookFailed: "Sorry, I could not send my reply. The bot’s log has the cause.",
  deadButton: "That button no longer works.",
} as const;
