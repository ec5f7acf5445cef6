export default {
  fileRefused: "I could not send the file {name} here.",
  hookFailed: "Sorry, I could not send my reply. The bot’s log has the cause.",
  deadButton: "That button no longer works.",
  askedInRoom: "This answers what you wrote in a group:",
  answeredInDm: "I sent you the answer in a direct message.",
  cannotAnswerPrivately:
    "That answer is only for you, and I cannot write to you privately. Send me a direct message first, or allow mine, and then ask again.",
} as const;
