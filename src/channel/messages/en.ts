export default {
  notStored: "I could not store that, so it will not be answered. Please send it again.",
  slowToStore: "Storing that is taking a while. If no answer follows, please send it again.",
  notHere: "I do not answer you here.",
  duplicate: "I already have that command.",
  onlyWhereIAm: "I take commands only in your DM with me, and in servers that I have joined.",
  needsThread:
    "Nothing was changed: here each thread is its own conversation, and Slack has no slash commands in threads. Type `{command}` in the thread you mean, or mention me in the channel to start a new one.",
  typing: "is typing…",
} as const;
