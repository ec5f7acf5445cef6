export default {
  laneFull:
    "這裡已有 {limit, number} 則訊息在等候，因此我沒有收下這一則，有空位之前也不會再收。請稍後再傳，或用 /stop 取消它們。",
  tooMuch: "你的訊息或我給你的回覆積壓太多，因此我沒有收下這一則，有空位之前也不會再收。請稍後再傳。",
  tooLong: "這則訊息有 {length, number} 個字元，上限是 {limit, number}，所以我沒有讀。",
  pairingCode:
    "我只和管理員核准的人交談。你是 {account}，配對碼是 {code}，一小時內有效。管理員可用以下指令核准你：\nhawser pairing approve {code}",
  notInThisRoom: "我不會在這個群組回覆你。管理員可以把 {room} 加入 groups，或把 {account} 加入 allowFrom。",
  notYetAdmitted: "你尚未獲准：管理員必須先核准我傳給你的配對碼。",
  notAdmitted: "你沒有使用權限。管理員可以把 {account} 加入 allowFrom。",
};
