export { adapterContract, type AdapterHarness } from "./adapter-contract.ts";
export { type Chat, chat, type ChatOptions } from "./chat.ts";
export type { ContractCheck } from "./contract-check.ts";
export { FakeChannel } from "./fake-channel.ts";
export { FakeClock } from "./fake-clock.ts";
export type { ChatUser } from "./chat-user.ts";
export { storeContract } from "./store-contract.ts";
export { scriptedModel, type ScriptedReply, type ScriptedRequest } from "./scripted-model.ts";
