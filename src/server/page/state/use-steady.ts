import { useRef, useState } from "preact/hooks";

export interface Placed<Item> {
  item: Item;
  /** It has left the list, and only keeps its place. */
  isGone: boolean;
}

interface Steady<Item> {
  rows: Placed<Item>[];
  /** For the list's element. */
  holding: Record<"onPointerEnter" | "onPointerLeave", (event: PointerEvent) => void>;
}

// A finger does not hover, so the list holds still for a while after it lifts.
const AFTER_TOUCH_MS = 2000;

/** No row moves under the pointer, or with `always` at all: those that leave keep their places, and new ones go last. */
export function useSteady<Item>(items: readonly Item[], idOf: (item: Item) => string, always = false): Steady<Item> {
  const [isPointedAt, setPointedAt] = useState(false);
  const release = useRef(0);
  const { current: shown } = useRef(new Map<string, Placed<Item>>());
  if (!isPointedAt && !always) shown.clear();
  for (const [id, { item }] of shown) shown.set(id, { item, isGone: true });
  for (const item of items) shown.set(idOf(item), { item, isGone: false });
  return {
    rows: [...shown.values()],
    holding: {
      onPointerEnter() {
        clearTimeout(release.current);
        setPointedAt(true);
      },
      onPointerLeave({ pointerType }) {
        release.current = window.setTimeout(() => setPointedAt(false), pointerType === "touch" ? AFTER_TOUCH_MS : 0);
      },
    },
  };
}
