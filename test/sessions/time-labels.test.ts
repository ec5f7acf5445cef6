import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { timeLabel } from "../../src/sessions/labels.ts";

const ZONES = ["Europe/Lisbon", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC", undefined];

test("a label gives the zone's own time, as Luxon writes it", () => {
  const times = fc.integer({ min: Date.UTC(2018, 0), max: Date.UTC(2032, 0) });
  fc.assert(
    fc.property(times, fc.constantFrom(...ZONES), (time, zone) => {
      const local = DateTime.fromMillis(time, { zone, locale: "en" });
      expect(timeLabel(time, zone)).toBe(`[${local.toFormat("ccc yyyy-MM-dd HH:mm 'UTC'Z")}]`);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the offset changes at the minute that the clocks do", () => {
  expect(timeLabel("2030-03-31T00:59:59Z", "Europe/Lisbon")).toBe("[Sun 2030-03-31 00:59 UTC+0]");
  expect(timeLabel("2030-03-31T01:00:00Z", "Europe/Lisbon")).toBe("[Sun 2030-03-31 02:00 UTC+1]");
});

test("a time that cannot be read has no label", () => {
  expect(timeLabel("yesterday", "UTC")).toBe("");
});
