export default {
  about: "搜尋你的對話",
  argument: "關鍵字",
  nothing: "你的對話中找不到「{query}」。",
  thisSession: "目前的對話",
  more: "更早的對話中也有結果。加上其他關鍵字可縮小範圍。",
  shared: "這個機器人讓所有人共用一個對話，搜尋會顯示別人說的話，因此無法使用。",
};
