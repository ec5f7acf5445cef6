export const silentLogger = { info() {}, warn() {}, error() {} };

/** Adds the lines of every level to `lines`. */
export function recordingLogger(lines) {
  const record = (line) => void lines.push(line);
  return { info: record, warn: record, error: record };
}
