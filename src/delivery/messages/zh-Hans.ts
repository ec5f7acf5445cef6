export default {
  diverted: "无法把回复发到 {channel}：{cause}。/undock 可让回复留在这里。",
  notConnected: "当前没有连接",
  notLinked: "该账号已不再关联",
  notAdmitted: "该账号已没有使用权限",
  repliesErased: "这个对话已被删除，因此我没有发送还在等待的回复。",
};
