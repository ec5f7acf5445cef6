// What waits for a person or for its time: open approvals and scheduled messages.
import { type Scheduled, scheduledIn } from "../actions/action.ts";
import { type Approval, approvalsIn, isOpen, keyOfApproval, OPEN_FOR_MS } from "../approvals/approval.ts";
import { showInput } from "../approvals/ask.ts";
import { askedAt, mayAnswer, type RightsNeeds, wasAskedOf } from "../approvals/rights.ts";
import { textIn } from "../base/parts.ts";
import { excerpt } from "../base/text.ts";
import type { Envelope } from "../channel/envelope.ts";
import { describeAddress } from "../delivery/routes.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";
import { inBatches } from "./batches.ts";
import { type Title, titleOf } from "./titles.ts";

export interface OpenApproval {
  id: string;
  tool: string;
  input: string;
  key: string;
  title: Title;
  /** Who was asked. */
  askedOf: string | null;
  endsAt: number;
  /** False for the owner's own call, if the config has someone else approve it. */
  ownerMayAnswer: boolean;
}

export interface ScheduledMessage {
  id: string;
  at: number;
  to: string;
  /** A `prompt` is answered by the agent, and a `message` is sent as it is. */
  kind: "prompt" | "message";
  text: string;
  files: number;
}

/** The first few, of `total`. */
export interface Few<Item> {
  items: Item[];
  total: number;
}

type PendingNeeds = RightsNeeds & Needs<"store" | "clock" | "secrets">;

const MAX_LISTED = 20;
const FROM_OWNER: Envelope = {
  id: "",
  text: "",
  origin: { channel: "web", accountId: "default", chatType: "direct", peerId: "owner", chatId: "owner" },
};

/** Oldest first. */
export async function openApprovals(
  services: PendingNeeds,
  isWanted: (approval: Approval) => boolean = () => true,
): Promise<Few<OpenApproval>> {
  const { store, clock } = services;
  const stored = [...approvalsIn(store).all.values()].filter(isWanted).sort((a, b) => a.askedAt - b.askedAt);
  const rows = await inBatches(stored, (approval) => store.row(keyOfApproval(services, approval)));
  const open = stored.flatMap((approval, index) =>
    isOpen(approval, rows[index], clock.now()) ? { approval, row: rows[index]! } : [],
  );
  const items = open.slice(0, MAX_LISTED).map(({ approval, row }) => describeApproval(services, approval, row));
  return { items, total: open.length };
}

/** The owner is asked, and the call was made outside the main session. */
export function isPutToOwnerFromElsewhere(services: PendingNeeds, approval: Approval): boolean {
  return keyOfApproval(services, approval) !== services.directory.mainKey && wasAskedOf(services, approval, FROM_OWNER);
}

export function describeApproval(services: PendingNeeds, approval: Approval, row: Row): OpenApproval {
  const key = keyOfApproval(services, approval);
  const address = askedAt(services, approval);
  return {
    id: approval.id,
    tool: approval.call.part.name,
    input: services.secrets.redact(showInput(approval.call)),
    key,
    title: titleOf(services, key, row),
    askedOf: address ? describeAddress(address) : null,
    endsAt: approval.askedAt + OPEN_FOR_MS,
    ownerMayAnswer: mayAnswer(services, approval, FROM_OWNER),
  };
}

/** Soonest first. Only those that are listed are sorted, since there may be very many. */
export function scheduledMessages({ store, secrets }: PendingNeeds): Few<ScheduledMessage> {
  const { all } = scheduledIn(store);
  const soonest: [id: string, action: Scheduled][] = [];
  all.forEach((action, id) => {
    if (soonest.length === MAX_LISTED && action.at >= soonest.at(-1)![1].at) return;
    soonest.splice(soonest.findLastIndex(([, other]) => other.at <= action.at) + 1, 0, [id, action]);
    if (soonest.length > MAX_LISTED) soonest.pop();
  });
  const items = soonest.map(([id, action]): ScheduledMessage => {
    const parts = "prompt" in action ? undefined : action.content.parts;
    return {
      id,
      at: action.at,
      to: describeAddress(action.to),
      kind: parts ? "message" : "prompt",
      text: excerpt(secrets.redact("prompt" in action ? action.prompt : textIn(parts!)), 200),
      files: parts?.filter(({ type }) => type === "file").length ?? 0,
    };
  });
  return { items, total: all.size };
}
