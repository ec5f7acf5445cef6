export default {
  nothingRunning: "当前没有进行中的回复。",
  gone: "/{name} 已不再是命令。",
};
