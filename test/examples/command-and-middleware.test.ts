import { expect, test } from "vitest";
import { ration } from "../../examples/command-and-middleware.ts";
import { startChat } from "../support/dialogue.ts";

test("the example rations each session and reports what is left", async () => {
  const alice = (await startChat({}, { setUp: ration })).alice.on("telegram");
  for (const text of ["one", "two", "three"]) expect(await alice.says(text)).toBe(`re: ${text}`);
  expect(await alice.says("/left")).toBe("**0** left");
  expect(await alice.says("four")).toContain("That is all");
  await alice.says("/new");
  expect(await alice.says("/left")).toBe("**3** left");
});
