export default {
  fileRefused: "我無法在這裡傳送檔案 {name}。",
  hookFailed: "抱歉，我無法傳送回覆。原因記錄在機器人的日誌中。",
  deadButton: "這個按鈕已經失效。",
};
