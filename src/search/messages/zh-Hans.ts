export default {
  about: "搜索你的会话",
  argument: "关键词",
  nothing: "你的会话中找不到“{query}”。",
  thisSession: "当前会话",
  more: "更早的会话中也有结果。加上其他关键词可缩小范围。",
  shared: "这个机器人让所有人共用一个会话，搜索会显示别人说的话，因此无法使用。",
};
