import { call, enter, isLocked } from "./api.ts";
import { WebChat } from "./chat.ts";
import { attempt, byId, element, showView, update } from "./dom.ts";
import { SessionList } from "./session-list.ts";
import { SessionView } from "./session-view.ts";

const REFRESH_MS = 3000;
// With a large store the page asks less often, so that it takes no more than this share of the gateway's time.
const LARGEST_SHARE = 0.02;

const view = new SessionView(refresh);
const list = new SessionList(() =>
  attempt(async () => {
    await showSelected();
    showView("session");
    byId("session-title").focus();
  }),
);

async function showSelected(): Promise<void> {
  if (list.selected) await view.show(list.selected);
}

async function showPairings(): Promise<void> {
  const { pending } = await call("pairings", {});
  const items = pending.map(({ code, account, name }) => {
    const onclick = (): void => attempt(() => call("approve", { code }).then(showPairings));
    return element(
      "li",
      {},
      element("span", {}, account, element("small", {}, [code, name].filter(Boolean).join(" · "))),
      element("button", { id: `approve ${code}`, ariaLabel: `Approve ${account}`, onclick }, "Approve"),
    );
  });
  byId("pairings").hidden = items.length === 0;
  update(byId("pairing-list"), items);
}

async function refresh(): Promise<void> {
  await Promise.all([list.refresh().then(showSelected), showPairings()]);
}

async function keepFresh(): Promise<void> {
  while (!isLocked()) {
    const startedAt = performance.now();
    // The chat says so when the gateway is away.
    if (!document.hidden) await refresh().catch(() => {});
    const wait = Math.max(REFRESH_MS, (performance.now() - startedAt) / LARGEST_SHARE);
    await new Promise((resolve) => setTimeout(resolve, Math.min(wait, 10 * REFRESH_MS)));
  }
}

for (const button of byId("views").querySelectorAll("button")) button.onclick = () => showView(button.value);
// A new link pasted into this tab differs only after the #, which alone loads nothing.
addEventListener("hashchange", () => location.reload());

attempt(async () => {
  await enter();
  await showPairings();
  byId("app").hidden = byId("views").hidden = false;
  await Promise.all([new WebChat(() => void refresh().catch(() => {})).stayAttached(), keepFresh()]);
});
