export default {
  repliesWithheld: "This account is no longer linked, so I did not send the replies that were waiting for it.",
  approved: "You are approved. I kept nothing that you wrote before, so please send it again.",
  approvedAsOwner: "You are approved, as the owner. I kept nothing that you wrote before, so please send it again.",
} as const;
