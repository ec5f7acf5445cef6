import { setMaxListeners } from "node:events";

// A reader this far behind, such as a suspended terminal, counts as gone.
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** A response that is written as things happen, one JSON value a line. */
export class LineStream<Line> {
  readonly response: Response;
  readonly #ended = new AbortController();
  #controller!: ReadableStreamDefaultController<Uint8Array>;

  constructor() {
    setMaxListeners(0, this.ended);
    const body = new ReadableStream<Uint8Array>(
      { start: (controller) => void (this.#controller = controller), cancel: () => this.#ended.abort() },
      new ByteLengthQueuingStrategy({ highWaterMark: MAX_UNREAD_BYTES }),
    );
    this.response = new Response(body, { headers: { "content-type": "application/x-ndjson", connection: "close" } });
  }

  /** Aborts when either side has ended it. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Everything written has been taken up by the connection. */
  get isCaughtUp(): boolean {
    return this.ended.aborted || this.#controller.desiredSize === MAX_UNREAD_BYTES;
  }

  write(line: Line): void {
    if (this.ended.aborted) return;
    if (this.#controller.desiredSize! <= 0) return this.end();
    this.#controller.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
  }

  end(): void {
    if (this.ended.aborted) return;
    this.#controller.close();
    this.#ended.abort();
  }
}
