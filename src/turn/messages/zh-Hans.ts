export default {
  // /stop, /new and /reset
  stopped: "已停止进行中的回复。",
  cancelled: "已取消 {count, number} 条等待中的消息。",
  stoppedAndCancelled: "已停止进行中的回复，并取消 {count, number} 条等待中的消息。",
  cancelledByCommand: "你在这里等待的消息，已被同一会话中另一个聊天里的 /{name} 取消。",
  cancelledByOperator: "你在这里等待的消息已被管理员取消。",
};
