export default {
  notStored: "我无法保存这条消息，因此不会回复。请再发一次。",
  notStoredYet: "我暂时无法保存这条消息。如果没有收到回复，请再发一次。",
  slowToStore: "保存这条消息花的时间比较久。如果没有收到回复，请再发一次。",
  notHere: "我不会在这里回复你。",
  duplicate: "我已经收到这个命令了。",
  onlyWhereIAm: "我只在与你的私聊，以及我已加入的服务器中接受命令。",
  typing: "正在输入…",
  unseenByRoom: "这条消息只有你和我能看到，所以我不会在群里回复。请把它作为普通消息发送，或直接私聊我。",
};
