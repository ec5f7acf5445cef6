export default {
  notStored: "我無法儲存這則訊息，因此不會回覆。請再傳一次。",
  notStoredYet: "我暫時無法儲存這則訊息。如果沒有收到回覆，請再傳一次。",
  slowToStore: "儲存這則訊息花了比較久的時間。如果沒有收到回覆，請再傳一次。",
  notHere: "我不會在這裡回覆你。",
  duplicate: "我已經收到這個指令了。",
  onlyWhereIAm: "我只在與你的私訊，以及我已加入的伺服器中接受指令。",
  typing: "正在輸入…",
  unseenByRoom: "這則訊息只有你和我看得到，所以我不會在群組中回覆。請把它當作一般訊息傳送，或直接私訊我。",
};
