import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type FilePart, isPicture } from "../../../base/parts.ts";
import { post } from "../state/api.ts";
import type { SessionRef } from "../state/use-conversation.ts";
import { fileSize } from "../wording.ts";
import { attempt } from "./feedback.tsx";
import { Icon } from "./icon.tsx";

const DOWNLOAD_BEGINS_WITHIN_MS = 60_000;

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_BEGINS_WITHIN_MS);
}

export function StoredFile({ file, session }: { file: FilePart; session: SessionRef }): VNode {
  const { name, fileId, bytes = 0, unread } = file;
  const [picture, setPicture] = useState<string>();
  const read = async (): Promise<Blob> => (await post("/page/file", { ...session, fileId })).blob();

  useEffect(() => {
    if (!fileId || !isPicture(file)) return undefined;
    const made = read().then((content) => URL.createObjectURL(content));
    // A picture that cannot be fetched shows as a file, and a click on that gives the cause.
    made.then(setPicture, () => {});
    return () =>
      void made.then(
        (url) => URL.revokeObjectURL(url),
        () => {},
      );
  }, [fileId]);

  const label = (about: string | undefined): VNode => (
    <>
      <Icon name="file" />
      <span>
        <bdi>{name}</bdi>
        <small>{about}</small>
      </span>
    </>
  );
  if (!fileId) return <span class="file">{label(unread && `Not read: ${unread}`)}</span>;
  const save = (): void => void attempt(`${name} was not saved.`, async () => download(name, await read()));
  return (
    <button class={picture ? "picture" : "file"} title={name} onClick={save}>
      <span class="unseen">Download </span>
      {picture ? <img src={picture} alt={name} onError={() => setPicture(undefined)} /> : label(fileSize(bytes))}
    </button>
  );
}
