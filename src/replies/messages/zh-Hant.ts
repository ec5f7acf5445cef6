export default {
  fileRefused: "我無法在這裡傳送檔案 {name}。",
  hookFailed: "抱歉，我無法傳送回覆。原因記錄在機器人的日誌中。",
  deadButton: "這個按鈕已經失效。",
  askedInRoom: "這是對你在群組中所傳訊息的回覆：",
  answeredInDm: "我已透過私訊把回覆傳給你。",
  cannotAnswerPrivately: "這則回覆只給你看，但我無法私下傳給你。請先私訊我，或允許我傳私訊給你，然後再問一次。",
};
