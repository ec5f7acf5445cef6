export default {
  diverted: "無法把回覆送到 {channel}：{cause}。/undock 可讓回覆留在這裡。",
  notConnected: "目前沒有連線",
  notLinked: "該帳號已不再連結",
  notAdmitted: "該帳號已沒有使用權限",
  repliesErased: "這個對話已被刪除，因此我沒有傳送還在等待的回覆。",
};
