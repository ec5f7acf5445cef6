/** About a millisecond of work, which is as long as a checkpoint holds the event loop. */
const SLICE_CHARACTERS = 128 * 1024;

export function* inSlices(texts: Iterable<string>): Iterable<string[]> {
  let slice: string[] = [];
  let characters = 0;
  for (const text of texts) {
    slice.push(text);
    characters += text.length;
    if (characters < SLICE_CHARACTERS) continue;
    yield slice;
    slice = [];
    characters = 0;
  }
  if (slice.length > 0) yield slice;
}

/** What the map holds now, to be read later. Two flat copies cost far less than one of pairs. */
export function entriesNow<Value>(map: ReadonlyMap<string, Value>): Iterable<[string, Value]> {
  const [keys, values] = [[...map.keys()], [...map.values()]];
  return (function* () {
    for (let index = 0; index < keys.length; index++) yield [keys[index]!, values[index]!];
  })();
}
