import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Topic } from "../../protocol.ts";
import { type Ask, asking, type RequestError } from "./api.ts";
import { changes } from "./connection.ts";

type Load<Data> = (ask: Ask, earlier: Data | undefined) => Promise<Data>;

interface Loaded<Data> {
  /** What `data` is about. */
  subject?: string;
  data?: Data;
  error?: RequestError;
}

export interface Live<Data> {
  /** Undefined until the first answer about this subject. */
  data: Data | undefined;
  /** The same, or meanwhile the data about the subject before. */
  latest: Data | undefined;
  error: RequestError | undefined;
  /** Loads again, in turn with the other loads: as usual, or in another way. */
  reload(load?: Load<Data>): Promise<void>;
}

interface LiveOptions {
  topics: Topic[];
  /** The least time between two loads that news brings about. */
  pauseMs: number;
}

// A busy bot changes all the time, so a view waits this many times as long as its answer took the gateway.
const PAUSE_PER_COST = 5;
// One slow answer must not leave a view behind for long, so the wait is at most this many of its usual pauses.
const MAX_PAUSES = 25;

/** Loads data about `subject`, and again when the gateway says that one of the topics has changed. */
export function useLive<Data>(subject: string, load: Load<Data>, { topics, pauseMs }: LiveOptions): Live<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data>>({});
  const reload = useRef<Live<Data>["reload"]>(async () => {});

  useLayoutEffect(() => {
    let data: Data | undefined;
    let queue = Promise.resolve();
    let costMs = 0;
    let [isDue, isBusy, isOver] = [true, false, false];
    const ask = asking((ms) => (costMs += ms));

    reload.current = (how = load) =>
      (queue = queue.then(async () => {
        try {
          data = await how(ask, data);
          if (!isOver) setLoaded({ subject, data });
        } catch (error) {
          // Older data is better than none while the gateway fails, but not once its subject has been erased.
          if ((error as RequestError).code === "not-found") data = undefined;
          if (!isOver) setLoaded({ subject, data, error: error as RequestError });
        }
      }));

    const catchUp = async (): Promise<void> => {
      if (isBusy) return;
      isBusy = true;
      while (isDue && !isOver && !document.hidden) {
        [isDue, costMs] = [false, 0];
        await reload.current();
        const waitMs = Math.min(Math.max(pauseMs, costMs * PAUSE_PER_COST), pauseMs * MAX_PAUSES);
        await new Promise((resolve) => setTimeout(resolve, waitMs));
      }
      isBusy = false;
    };
    void catchUp();
    const stopListening = changes.listen(() => {
      isDue ||= changes.current.some((topic) => topic === "everything" || topics.includes(topic));
      void catchUp();
    });
    return () => {
      isOver = true;
      stopListening();
    };
  }, [subject]);

  const { data, error } = loaded.subject === subject ? loaded : { data: undefined, error: undefined };
  return { data, error, latest: loaded.data, reload: (how) => reload.current(how) };
}
