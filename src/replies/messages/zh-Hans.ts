export default {
  fileRefused: "我无法在这里发送文件 {name}。",
  hookFailed: "抱歉，我无法发送回复。原因记录在机器人的日志中。",
  deadButton: "这个按钮已经失效。",
  askedInRoom: "这是对你在群里所发消息的回复：",
  answeredInDm: "我已通过私聊把回复发给你。",
  cannotAnswerPrivately: "这条回复只给你看，但我无法私下发给你。请先私聊我，或允许我给你发私信，然后再问一次。",
};
