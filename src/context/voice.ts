// Voice notes become words before middleware or the agent sees the message. The words are never read as a command.
import { HawserError, messageOf } from "../base/errors.ts";
import { MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import { isSound } from "../base/parts.ts";
import { didYouMean } from "../base/text.ts";
import type { Attachment, Quote } from "../channel/envelope.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { Handler, Run } from "../turn/run.ts";
import { download, type DownloadNeeds, reasonIn, Unreadable } from "./download.ts";
import { replaceEnvelope } from "./gather.ts";
import { words } from "./messages/index.ts";
import { attachmentsOf, bounded, shortened } from "./quotes.ts";
import type { Transcriber } from "./transcribe.ts";

type VoiceNeeds = DownloadNeeds & Needs<"log">;

/** Why each recording that is still among a message's attachments has no transcript. */
export const untranscribed = new WeakMap<Attachment, Phrase>();

/** No handler, unless the config names a model for it. */
export function transcribeVoice({ config, models }: Needs<"config" | "models">): Handler<keyof VoiceNeeds>[] {
  const { transcription } = config.agents.defaults;
  if (!transcription) return [];
  const transcriber = transcriberOf(transcription, models);
  return [
    (run, next, services) =>
      run.job.command || !attachmentsOf(run.job.envelope).some(isSound)
        ? next()
        : listen(run, services, transcriber).then(next),
  ];
}

function transcriberOf(ref: string, { providers }: Needs<"models">["models"]): Transcriber {
  const [name = "", ...id] = ref.split("/");
  const provider = providers.get(name);
  const baseUrl = provider?.baseUrl ?? (name === "openai" ? "https://api.openai.com/v1" : undefined);
  if (provider && baseUrl) return { baseUrl, apiKey: provider.apiKey, model: id.join("/") };
  const fault = provider
    ? `${name} needs the baseUrl of a server with OpenAI's /audio/transcriptions`
    : `there is no provider "${name}".${didYouMean(name, [...providers.keys()])} Add it under models.providers`;
  throw new HawserError("bad-config", `The config is not valid:\n  agents.defaults.transcription: ${fault}`);
}

async function listen(run: Run, services: VoiceNeeds, transcriber: Transcriber): Promise<void> {
  const { envelope } = run.job;
  const heard = new Map<Attachment, string>();
  for (const recording of attachmentsOf(envelope).filter(isSound)) {
    try {
      heard.set(recording, await transcriptOf(run, services, transcriber, recording));
    } catch (error) {
      run.cancellation.throwIfCancelled();
      untranscribed.set(recording, reasonIn(error, services));
    }
  }

  const textsOf = (files: Attachment[] = []): string[] => files.flatMap((file) => heard.get(file) ?? []);
  const rest = (files?: Attachment[]): Attachment[] | undefined => files?.filter((file) => !heard.has(file));
  const quotes = (envelope.quotes ?? []).map((quote): Quote => ({
    ...quote,
    text: [quote.text, ...textsOf(quote.attachments)].filter(Boolean).join("\n"),
    attachments: rest(quote.attachments),
  }));
  // Beside typed words a recording is something to talk about, and may be of anyone.
  const isMessage = !envelope.text.trim();
  const own = textsOf(envelope.attachments);
  if (!isMessage) quotes.push(...own.map((text): Quote => ({ kind: "recording", text })));
  replaceEnvelope(run, {
    ...envelope,
    text: isMessage ? shortened(own.join("\n"), MAX_MESSAGE_LENGTH) : envelope.text,
    attachments: rest(envelope.attachments),
    quotes: quotes.length > 0 ? bounded(quotes) : undefined,
  });
}

async function transcriptOf(
  run: Run,
  services: VoiceNeeds,
  transcriber: Transcriber,
  recording: Attachment,
): Promise<string> {
  const { clock, log, secrets } = services;
  const [data, { transcribe }] = await Promise.all([download(run, services, recording), import("./transcribe.ts")]);
  const text = await transcribe(transcriber, data, clock, run.cancellation.signal).catch((error: unknown) => {
    // The provider's words may name an account or a balance, so only the log has them.
    if (!run.cancellation.reason) log.warn(`A recording was not transcribed: ${secrets.redact(messageOf(error))}`);
    throw new Unreadable(words("notTranscribed"));
  });
  if (!text) throw new Unreadable(words("noSpeech"));
  return text;
}
