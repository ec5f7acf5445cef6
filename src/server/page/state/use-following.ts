import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 40;

interface Following {
  /** For the element that scrolls. Its first child holds the content. */
  ref: RefObject<HTMLDivElement | null>;
  isAtEnd: boolean;
  toEnd: () => void;
  /** Stops following, so that what the reader has just opened stays in view. */
  stay: () => void;
}

/** Keeps the end in view through new text, pictures that load and resizing, until the reader scrolls up. */
export function useFollowing(beginsAtEnd: boolean): Following {
  const ref = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(beginsAtEnd);
  const [isAtEnd, setAtEnd] = useState(beginsAtEnd);

  useLayoutEffect(() => {
    const box = ref.current!;
    let lastTop = 0;
    const isNearEnd = (): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
    const look = (): void => {
      lastTop = box.scrollTop;
      setAtEnd(isFollowing.current || isNearEnd());
    };
    box.onscroll = () => {
      if (isNearEnd()) isFollowing.current = beginsAtEnd;
      else if (box.scrollTop < lastTop) isFollowing.current = false;
      look();
    };
    const observer = new ResizeObserver(() => {
      if (isFollowing.current) box.scrollTop = box.scrollHeight;
      look();
    });
    observer.observe(box);
    observer.observe(box.firstElementChild!);
    return () => observer.disconnect();
  }, []);

  const toEnd = (): void => ref.current!.scrollTo({ top: ref.current!.scrollHeight });
  return { ref, isAtEnd, toEnd, stay: () => void (isFollowing.current = false) };
}
