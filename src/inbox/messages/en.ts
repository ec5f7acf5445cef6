export default {
  laneFull:
    "{limit, number} messages are already waiting here, so I did not take this one, and will take no more until there is room. Send it again later, or /stop cancels them.",
  tooMuch:
    "Too many of your messages or my replies to you are waiting, so I did not take this one, and will take no more until there is room. Send it again later.",
  tooLong: "That message has {length, number} characters, and the limit is {limit, number}. I did not read it.",
  pairingCode:
    "I only talk to people my operator has approved. You are {account}, and your pairing code is {code}. It lasts an hour. The operator lets you in with:\nhawser pairing approve {code}",
  notInThisRoom: "I do not answer you in this room. The operator can add {room} to groups, or {account} to allowFrom.",
  notYetAdmitted: "You are not admitted yet: my operator must first approve the code that I sent you.",
  notAdmitted: "You are not admitted. The operator can add {account} to allowFrom.",
} as const;
