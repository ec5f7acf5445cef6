import { isPicture, type OutgoingFile } from "../../src/channel/index.ts";

/** Chat apps tell a picture by the end of its name. */
export function shownName({ name, mimeType }: OutgoingFile): string {
  if (!isPicture({ mimeType }) || /\.(jpe?g|png|gif|webp)$/i.test(name)) return name;
  return `${name}.${mimeType.slice("image/".length)}`;
}
