/** A message's time limit would cut off a large file on a slow line at every try. This fits 10 MiB at 350 kbit/s. */
export const UPLOAD_TIME_LIMIT_MS = 4 * 60_000;
