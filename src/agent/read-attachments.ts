import type { LanguageModelV3FilePart, LanguageModelV3TextPart } from "@ai-sdk/provider";
import { messageOf } from "../base/errors.ts";
import { MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import type { Model, TurnAttachment } from "./agent.ts";

type Part = LanguageModelV3TextPart | LanguageModelV3FilePart;

const PICTURE = /^image\/(jpeg|png|gif|webp)$/;
const TEXT = /^(text\/|application\/(json|xml|x-yaml|yaml)\b)/;

/** Fetches the files that the model can take. For each of the others, a notice for the model and the user. */
export async function readAttachments(
  attachments: TurnAttachment[],
  model: Model,
): Promise<{ parts: Part[]; notices: string[] }> {
  const parts: Part[] = [];
  const notices: string[] = [];
  // A quarter of the window even if every character is a token.
  let textAllowance = Math.min(MAX_MESSAGE_LENGTH, model.contextWindow / 4);
  for (const attachment of attachments) {
    const { name, mimeType } = attachment;
    try {
      if (PICTURE.test(mimeType)) {
        if (!model.takesImages) throw new Error(`${model.ref} does not take pictures`);
        parts.push({ type: "file", mediaType: mimeType, data: await attachment.read() });
      } else if (TEXT.test(mimeType)) {
        const text = new TextDecoder().decode(await attachment.read());
        if (text.length > textAllowance) throw new Error("it is too long for the model's window");
        textAllowance -= text.length;
        parts.push({ type: "text", text: `Contents of ${name}:\n${text}` });
      } else {
        throw new Error(`only pictures and text files can be read, and this is ${mimeType}`);
      }
    } catch (error) {
      const notice = `Could not read ${name}: ${messageOf(error)}`;
      notices.push(notice);
      parts.push({ type: "text", text: `[${notice}]` });
    }
  }
  return { parts, notices };
}
