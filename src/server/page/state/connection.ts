// A browser allows six connections to one address, so all tabs share one stream of news. The tab that was last brought
// to the front holds it, since a tab in the background may be frozen, and passes on what it hears.
import { HEARTBEAT_MS, type News, type Topic } from "../../protocol.ts";
import { doubt, post, RequestError } from "./api.ts";
import { Value } from "./value.ts";

/** `lost`: no answer, cause unknown. `stopped`: the gateway said goodbye. `locked`: it does not know this browser. */
export type ConnectionState = "connecting" | "live" | "lost" | "stopped" | "locked";

type Report = News | { type: "lost" | "locked" };

const NAME = "hawser.news";
const RETRY_MS = 1000;

export const connection = new Value<ConnectionState>("connecting");
export const changes = new Value<readonly Topic[]>([]);
/** The gateway's time when it was last heard from. It is 0 until then. */
export const gatewayTime = new Value(0);

const tabs = new BroadcastChannel(NAME);
let holding: AbortController | undefined;
let recheck: number | undefined;

export function connect(): void {
  queueForStream(true);
}

function queueForStream(steal: boolean): void {
  holding?.abort();
  const mine = (holding = new AbortController());
  navigator.locks
    .request(NAME, steal ? { steal } : { signal: mine.signal }, () => holdStream(mine.signal))
    // Another tab took it. This one takes over again when that tab closes.
    .catch(() => holding === mine && queueForStream(false));
}

async function holdStream(released: AbortSignal): Promise<void> {
  while (!released.aborted) {
    const failure = await readStream(released).catch((error: unknown) => error);
    if (released.aborted) return;
    const isLocked = failure instanceof RequestError && failure.code === "locked";
    share({ type: isLocked ? "locked" : "lost" });
    if (isLocked) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function readStream(released: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const watch = (): number => window.setTimeout(() => silence.abort(), 2.5 * HEARTBEAT_MS);
  let timer = watch();
  try {
    const response = await post("/page/watch", {}, AbortSignal.any([released, silence.signal]));
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(timer);
      timer = watch();
      const lines = (pending + read.value).split("\n");
      pending = lines.pop()!;
      for (const line of lines) share(JSON.parse(line) as News);
    }
  } finally {
    clearTimeout(timer);
  }
}

function share(report: Report): void {
  tabs.postMessage(report);
  take(report);
}

function take(report: Report): void {
  if (report.type === "changed") {
    connection.set("live");
    gatewayTime.set(report.now);
    changes.set(report.topics);
  } else if (report.type !== "lost" || connection.current !== "stopped") connection.set(report.type);
}

tabs.onmessage = ({ data }: MessageEvent<Report>) => take(data);
for (const event of ["visibilitychange", "online", "offline"])
  addEventListener(event, () => document.hidden || connect());
doubt.listen(() => {
  recheck ??= window.setTimeout(() => {
    recheck = undefined;
    if (connection.current === "live") connect();
  }, RETRY_MS);
});
