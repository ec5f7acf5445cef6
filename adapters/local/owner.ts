/** Whoever reaches the terminal or the page is the owner. */
export const OWNER_CHAT = { chatType: "direct", peerId: "owner" } as const;
