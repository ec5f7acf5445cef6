export default {
  notStored: "I could not store that, so it will not be answered. Please send it again.",
  notStoredYet: "I could not store that just now. If no answer follows, please send it again.",
  slowToStore: "Storing that is taking a while. If no answer follows, please send it again.",
  notHere: "I do not answer you here.",
  duplicate: "I already have that command.",
  onlyWhereIAm: "I take commands only in your DM with me, and in servers that I have joined.",
  typing: "is typing…",
  unseenByRoom:
    "Only you and I can see that message, so I will not answer it in the group. Send it as an ordinary message, or write to me directly.",
} as const;
