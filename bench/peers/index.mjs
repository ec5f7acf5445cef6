export { createMemoryState } from "@chat-adapter/state-memory";
export { createTelegramAdapter } from "@chat-adapter/telegram";
export { FileAdapter } from "@grammyjs/storage-file";
export { Chat } from "chat";
