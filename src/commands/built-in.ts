import { approve, deny } from "../approvals/commands.ts";
import { search } from "../search/command.ts";
import type { AnyCommand } from "./command.ts";
import { compact } from "./compact.ts";
import { context } from "./context.ts";
import { dock, undock } from "./dock.ts";
import { exportTranscript } from "./export.ts";
import { forget } from "./forget.ts";
import { start } from "./help.ts";
import { language } from "./language.ts";
import { link } from "./link.ts";
import { model } from "./model.ts";
import { newSession, reset, stop } from "./reset.ts";
import { name, resume, sessions } from "./sessions.ts";
import { status, whoami } from "./status.ts";
import { activation, think, usage } from "./toggles.ts";
import { retry, undo } from "./undo.ts";
import { unlink } from "./unlink.ts";

/** In the order of the menus. */
export const BUILT_IN: readonly AnyCommand[] = [
  newSession,
  stop,
  undo,
  retry,
  status,
  sessions,
  resume,
  search,
  name,
  reset,
  exportTranscript,
  compact,
  context,
  model,
  think,
  usage,
  activation,
  language,
  link,
  unlink,
  dock,
  undock,
  whoami,
  forget,
  start,
  approve,
  deny,
];
