export default {
  notStored: "I could not store that, so it will not be answered. Please send it again.",
  slowToStore: "Storing that is taking a while. If no answer follows, please send it again.",
  notHere: "I do not answer you here.",
  duplicate: "I already have that command.",
  onlyWhereIAm: "I take commands only in your DM with me, and in servers that I have joined.",
  typing: "is typing…",
} as const;
