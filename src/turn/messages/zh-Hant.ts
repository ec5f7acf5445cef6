export default {
  // /stop, /new and /reset
  stopped: "已停止進行中的回覆。",
  cancelled: "已取消 {count, number} 則等候中的訊息。",
  stoppedAndCancelled: "已停止進行中的回覆，並取消 {count, number} 則等候中的訊息。",
  cancelledByCommand: "你在這裡等候的訊息，已被同一對話中另一個聊天室的 /{name} 取消。",
  cancelledByOperator: "你在這裡等候的訊息已被管理員取消。",
};
