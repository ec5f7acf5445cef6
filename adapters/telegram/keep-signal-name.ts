// grammY's HTTP client knows a signal only by the name of its class. A bundler renames that class as soon as other code,
// such as Hawser's, uses the global AbortSignal, and then every request of the host's bot would fail.
import { AbortSignal as GrammySignal } from "abort-controller";

Object.defineProperty(GrammySignal, "name", { value: "AbortSignal" });
