import { type Clock, HOUR } from "../base/clock.ts";
import { newCode } from "../base/ids.ts";
import { excerpt } from "../base/text.ts";
import type { Envelope } from "../channel/envelope.ts";
import { accountOf } from "../config/account.ts";
import { readTag } from "../language/tags.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { pairingId } from "./directory.ts";

/** A stranger waiting for approval. Nothing they wrote is kept. */
export interface PairingRequest {
  code: string;
  account: string;
  accountId: string;
  name?: string;
  locale?: string;
  expiresAt: number;
}

const MAX_REQUESTS = 200;

export class PairingRequests {
  readonly #table: Table<PairingRequest>;

  constructor(
    store: Store,
    private readonly clock: Clock,
  ) {
    this.#table = new Table(store, "pairingRequests");
  }

  pending(): PairingRequest[] {
    return [...this.#table.all.values()].filter(({ expiresAt }) => expiresAt > this.clock.now());
  }

  /** Undefined while the sender's last code is still good. */
  open({ origin, senderName, locale }: Envelope): { code: string; records: RecordChange[] } | undefined {
    const account = accountOf(origin);
    const id = pairingId(origin.accountId, account);
    const now = this.clock.now();
    if ((this.#table.get(id)?.expiresAt ?? 0) > now) return undefined;
    const code = newCode();
    const request = {
      code,
      account,
      accountId: origin.accountId,
      name: senderName && excerpt(senderName),
      locale: readTag(locale),
      expiresAt: now + HOUR,
    };
    const evictions = this.#table.keepLatest(MAX_REQUESTS - 1, ({ expiresAt }) => expiresAt);
    return { code, records: [...evictions.filter((eviction) => eviction.id !== id), this.#table.swap(id, request)] };
  }

  removeWhere(isUnwanted: (request: PairingRequest) => boolean): RecordChange[] {
    return this.#table.removeWhere(isUnwanted);
  }

  close({ accountId, account }: PairingRequest): RecordChange {
    return this.#table.swap(pairingId(accountId, account), null);
  }
}
