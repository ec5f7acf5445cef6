export default {
  // /stop, /new and /reset
  stopped: "已停止进行中的回复。",
  cancelled: "已取消 {count, number} 条等待中的消息。",
  stoppedAndCancelled: "已停止进行中的回复，并取消 {count, number} 条等待中的消息。",
  cancelledByCommand: "你在这里等待的消息，已被同一会话中另一个聊天里的 /{name} 取消。",
  cancelledByOperator: "你在这里等待的消息已被管理员取消。",

  // Notices
  done: "完成。",
  sessionBegan: "已开始新的会话（{reason, select, daily {每日重置} other {上一个会话闲置太久}}）。",
  wayBack: "/resume 可回到上一个会话。",
  replyNotSent: "我没有发送这条较长的回复，因为还有太多之前的回复尚未送达。",
  noLongerAdmitted: "你已没有使用权限，所以我没有回复。",
  startsFromTranscript: "{program} 已没有这个会话，因此会根据记录重新开始。",

  // Under an answer
  usage: "{model}：输入 {input, number} 词元，输出 {output, number} 词元",
  usageUnknown: "{model}：未报告用量",
  stoppedAfterTools: "模型在使用工具后停止，尚未完成回复。",
  cutOff: "回复达到模型的词元上限，已被截断。",
  declined: "模型拒绝继续。",
  endedEarly: "回复提前结束，内容可能不完整。",
  failedTurnsLeftOut: "之前失败的消息使模型无法回复，因此我已略过它们。",

  // Failures
  sorry: "抱歉，我无法回复这条消息。",
  commandFailed: "/{name} 运行失败。",
  causeInLog: "原因已记在机器人的日志中。",
  tookTooLong: "未能在 {seconds, number} 秒内完成。",
  modelTookTooLong: "{model} 未能在 {seconds, number} 秒内完成。",
  noText: "{model} 没有返回任何文字。",
  tooMuchText: "{model} 写了超过 {limit, number} 个字符。",
  emptySummary: "{model} 返回了空白的总结。",
  tooLongForModel: "内容太长，{model} 无法处理。",
  tooLongForWindow: "内容太长，{model} 最多只能处理 {window, number} 词元。",
  accountsChanged: "我开始处理后，你的账号有了变动，所以我停了下来。",
  givenUp: "处理已中断 {count, number} 次，所以我放弃了。请再发一次。",

  // The offline model
  echo: "你说：{text}\n\n我是离线的回声模型，只会重复你写的内容。如需使用真正的模型，请设置 `ANTHROPIC_API_KEY` 或 `OPENAI_API_KEY` 后重新启动，或运行 `hawser init`。",
};
