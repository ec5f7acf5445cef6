export default {
  nothingRunning: "目前沒有進行中的回覆。",
  gone: "/{name} 已不再是指令。",
};
