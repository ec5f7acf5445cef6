import type { Attachment } from "../../src/channel/index.ts";
import type { ChatSdkAdapter, SdkAttachment } from "./sdk.ts";

/** The `ref` is what Chat SDK itself stores of an attachment: enough for its adapter to fetch it after a restart. */
export function attachmentsOf(attachments: SdkAttachment[]): Attachment[] | undefined {
  if (attachments.length === 0) return undefined;
  return attachments.map(({ type, name, mimeType, size, url, fetchMetadata }) => ({
    ref: JSON.stringify({ type, mimeType, url, fetchMetadata }),
    name: name ?? type,
    // WhatsApp adds the codec.
    mimeType: mimeType?.split(";")[0] ?? "application/octet-stream",
    bytes: size,
  }));
}

/** Only the adapter fetches, since it knows which addresses to trust with its token. */
export async function download(sdk: ChatSdkAdapter, { ref }: Attachment): Promise<Response> {
  const data = await sdk.rehydrateAttachment?.(JSON.parse(ref) as SdkAttachment).fetchData?.();
  if (!data) throw new Error(`the ${sdk.name} adapter cannot fetch it`);
  return new Response(data);
}
