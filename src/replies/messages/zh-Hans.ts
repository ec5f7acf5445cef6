export default {
  fileRefused: "我无法在这里发送文件 {name}。",
  hookFailed: "抱歉，我无法发送回复。原因记录在机器人的日志中。",
  deadButton: "这个按钮已经失效。",
};
