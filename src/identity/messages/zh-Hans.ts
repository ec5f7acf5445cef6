export default {
  repliesWithheld: "这个账号已不再关联，因此我没有发送原本等着发给它的回复。",
  approved: "你已获得批准。我没有保留你之前发的内容，请再发一次。",
  approvedAsOwner: "你已获得批准，身份是所有者。我没有保留你之前发的内容，请再发一次。",
};
