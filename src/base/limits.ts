export const MAX_MESSAGE_LENGTH = 100_000;
export const MAX_WAITING_MESSAGES = 50;
export const MAX_ATTEMPTS = 5;
export const MAX_SYSTEM_EVENTS = 20;
export const MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024;
export const MAX_CONFIG_BYTES = 1024 * 1024;
/** Of an agent's answer, a host's reply, a tool's result or a step's result. */
export const MAX_OUTPUT_LENGTH = 1_000_000;
