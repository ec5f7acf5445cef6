export function byId<Element extends HTMLElement = HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

/** Strings become text nodes. The page has no other way to show anything, so no message is ever read as HTML. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Replaces only the children that differ, so that a refresh costs nobody their selection or focus. */
export function update(parent: HTMLElement, children: HTMLElement[]): void {
  const focusedId = parent.contains(document.activeElement) && document.activeElement?.id;
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}

/** Keeps the end in view through a change, unless the reader has scrolled away from it. */
export function followingEnd(list: HTMLElement, change: () => void): void {
  const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  change();
  if (wasAtEnd) list.scrollTop = list.scrollHeight;
}

export function bubble(kind: "user" | "assistant" | "note", ...content: (Node | string)[]): HTMLElement {
  return element("div", { className: `message ${kind}`, dir: "auto" }, ...content);
}

/** On a narrow screen only one panel shows. */
export function showView(view: string): void {
  document.body.dataset.view = view;
  // A hidden list cannot follow its end.
  for (const list of document.querySelectorAll(`#${view} .messages`)) list.scrollTop = list.scrollHeight;
  for (const button of byId("views").querySelectorAll("button"))
    button.ariaPressed = String((button.value === "chat") === (view === "chat"));
}

/** Runs what the user asked for, and shows why if it fails. */
export function attempt(action: () => Promise<unknown>): void {
  const notice = byId("notice");
  notice.textContent = "";
  action().catch((error: Error) => (notice.textContent = error.message));
}
