import { expect, test } from "vitest";
import { sessionListResponse } from "../../src/server/session-list.ts";
import { range } from "../support/lists.ts";

test.each([0, 1, 1000, 2500])("a list of %i sessions is sent in pieces that make up its JSON", async (count) => {
  const list = { path: 'a "b"', count, sessions: range(count).map((n) => ({ key: `陳${n}` })) };
  const pieces: Uint8Array[] = [];
  for await (const piece of sessionListResponse(list).body!) pieces.push(piece);
  expect(String(Buffer.concat(pieces))).toBe(JSON.stringify(list));
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(20_000);
});
