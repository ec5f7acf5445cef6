export default {
  laneFull:
    "这里已有 {limit, number} 条消息在等待，因此我没有接收这一条，有空位之前也不会再接收。请稍后再发，或用 /stop 取消它们。",
  tooMuch: "你的消息或我给你的回复积压太多，因此我没有接收这一条，有空位之前也不会再接收。请稍后再发。",
  tooLong: "这条消息有 {length, number} 个字符，上限是 {limit, number}，所以我没有读。",
  pairingCode:
    "我只和管理员批准的人交谈。你是 {account}，配对码是 {code}，一小时内有效。管理员可用以下命令批准你：\nhawser pairing approve {code}",
  notInThisRoom: "我不会在这个群组回复你。管理员可以把 {room} 加入 groups，或把 {account} 加入 allowFrom。",
  notYetAdmitted: "你尚未获准：管理员必须先批准我发给你的配对码。",
  notAdmitted: "你没有使用权限。管理员可以把 {account} 加入 allowFrom。",
};
