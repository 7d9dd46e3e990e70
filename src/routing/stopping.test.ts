import { expect, test } from "vitest";
import { asksToStop } from "./stopping.ts";

test.each([
  "stop",
  "Please stop!",
  "stop, please",
  "stop reviewing",
  "cancel the merge",
  "Stop, don’t merge this.",
  "stop working on this\r\n\r\nI will do it myself.",
])("%j ends what is under way", (words) => {
  expect(asksToStop(words)).toBe(true);
});

test.each(["", "do not stop", "stop the crash on an empty cart", "cancel #12", "fix this\nstop"])(
  "%j does not",
  (words) => {
    expect(asksToStop(words)).toBe(false);
  },
);
