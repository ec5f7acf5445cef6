// What is open is in the address, after the #, so that a reload, Back and a second tab all keep it.
import { Value } from "./value.ts";

const VIEWS = ["chat", "sessions", "overview", "people"] as const;

export interface Address {
  view: (typeof VIEWS)[number];
  search?: string;
  page?: string;
  key?: string;
  /** The id of an earlier session. */
  earlier?: string;
  from?: "start";
  show?: "details";
}

export const address = new Value<Address>({ view: "chat" });

export function hrefOf({ view, ...rest }: Address): string {
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value)).toString();
  return `#/${view}${query && `?${query}`}`;
}

/** The present address, with these changes. */
export function hrefWith(changes: Partial<Address>): string {
  return hrefOf({ ...address.current, ...changes });
}

/** Changes the address without adding a step for Back. */
export function amend(changes: Partial<Address>): void {
  history.replaceState(null, "", hrefWith(changes));
  read();
}

/** A link from the gateway has a code in place of a view. It is taken out of the address, and given to `onCode`. */
export async function followAddress(onCode: (code: string) => Promise<void>): Promise<void> {
  const follow = async (): Promise<void> => {
    const code = /^#([\w-]+)$/.exec(location.hash)?.[1];
    if (!code) return read();
    amend({});
    await onCode(code);
  };
  addEventListener("hashchange", () => void follow());
  await follow();
}

function read(): void {
  const [, name, query] = /^#\/(\w+)\??(.*)$/.exec(location.hash) ?? [];
  const view = VIEWS.find((known) => known === name) ?? "chat";
  address.set({ ...Object.fromEntries(new URLSearchParams(query)), view });
}
