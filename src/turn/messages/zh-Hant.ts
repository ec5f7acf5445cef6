export default {
  // /stop, /new and /reset
  stopped: "已停止進行中的回覆。",
  cancelled: "已取消 {count, number} 則等候中的訊息。",
  stoppedAndCancelled: "已停止進行中的回覆，並取消 {count, number} 則等候中的訊息。",
  cancelledByCommand: "你在這裡等候的訊息，已被同一對話中另一個聊天室的 /{name} 取消。",
  cancelledByOperator: "你在這裡等候的訊息已被管理員取消。",

  // Notices
  done: "完成。",
  sessionBegan: "已開始新的對話（{reason, select, daily {每日重設} other {上一個對話閒置太久}}）。",
  wayBack: "/resume 可回到上一個對話。",
  replyNotSent: "我沒有傳送這則較長的回覆，因為還有太多先前的回覆尚未送達。",
  noLongerAdmitted: "你已沒有使用權限，所以我沒有回覆。",
  startsFromTranscript: "{program} 已沒有這個對話，因此會根據紀錄重新開始。",

  // Under an answer
  usage: "{model}：輸入 {input, number} 詞元，輸出 {output, number} 詞元",
  usageUnknown: "{model}：未回報用量",
  stoppedAfterTools: "模型在使用工具後停止，尚未完成回覆。",
  cutOff: "回覆達到模型的詞元上限，已被截斷。",
  declined: "模型拒絕繼續。",
  endedEarly: "回覆提前結束，內容可能不完整。",
  failedTurnsLeftOut: "先前失敗的訊息使模型無法回覆，因此我已略過它們。",

  // Failures
  sorry: "抱歉，我無法回覆這則訊息。",
  commandFailed: "/{name} 執行失敗。",
  causeInLog: "原因已記在機器人的日誌中。",
  tookTooLong: "未能在 {seconds, number} 秒內完成。",
  modelTookTooLong: "{model} 未能在 {seconds, number} 秒內完成。",
  noText: "{model} 沒有傳回任何文字。",
  tooMuchText: "{model} 寫了超過 {limit, number} 個字元。",
  emptySummary: "{model} 傳回了空白的摘要。",
  tooLongForModel: "內容太長，{model} 無法處理。",
  tooLongForWindow: "內容太長，{model} 最多只能處理 {window, number} 詞元。",
  accountsChanged: "我開始處理後，你的帳號有了變動，所以我停了下來。",
  givenUp: "處理已中斷 {count, number} 次，所以我放棄了。請再傳一次。",

  // The offline model
  echo: "你說：{text}\n\n我是離線的回聲模型，只會重複你寫的內容。如要使用真正的模型，請設定 `ANTHROPIC_API_KEY` 或 `OPENAI_API_KEY` 後重新啟動，或執行 `hawser init`。",
};
