import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { NOW, OWN_KEY, readyChange } from "../../test/gate/evidence.ts";
import {
  isClosedByPurser,
  readReviewVerdict,
  reviewKeyOf,
  reviewSubjectOf,
  signClosure,
  signReviewVerdict,
} from "./review-verdict.ts";

const keys = [reviewKeyOf(OWN_KEY)];
const verdict = { subject: reviewSubjectOf(readyChange().change), forkPoint: "a", approves: false, signedAt: NOW };
const signed = signReviewVerdict(verdict, "Two findings.\nSee below.", OWN_KEY);
const hex = (text) => Buffer.from(text).toString("hex");

test("any text reads back, even after a forge has changed its line endings", async () => {
  const holds = (lines) => {
    const stored = `${signReviewVerdict(verdict, lines.join("\n"), OWN_KEY).replaceAll("\n", "\r\n")}\r\n`;
    expect(readReviewVerdict(stored, keys)).toEqual(verdict);
  };
  await fc.assert(fc.property(fc.array(fc.oneof(fc.string({ unit: "grapheme" }), fc.constant(signed))), holds), {
    seed: 4,
  });
});

test("promise 7: changing any one character voids it", () => {
  const altered = [...signed].map((old, at) => signed.slice(0, at) + (old === "0" ? "1" : "0") + signed.slice(at + 1));
  expect(altered.filter((text) => readReviewVerdict(text, keys))).toEqual([]);
});

test("promise 7: look-alikes count for nothing", () => {
  const { privateKey } = generateKeyPairSync("ed25519");
  const foreign = signReviewVerdict({ ...verdict, approves: true }, "Fine.", privateKey);
  const lookAlikes = [
    "Purser's review approves this head.",
    signed.replace(hex('"approves":false'), hex('"approves":true')),
    foreign,
    foreign.replace(hex(reviewKeyOf(privateKey)), hex(keys[0])),
    `${signed}\nAnd more.`,
    signed.replace(/^/gm, "> "),
  ];
  expect(new Set([signed, ...lookAlikes]).size).toBe(lookAlikes.length + 1);
  expect(lookAlikes.filter((text) => readReviewVerdict(text, keys))).toEqual([]);
});

test("a closure holds for one thread of one change, until its next comment", () => {
  const { change } = readyChange();
  const thread = { id: "4", lastComment: "5" };
  const closed = { ...thread, opening: signClosure(change, thread, "Fixed.", OWN_KEY) };
  expect(isClosedByPurser(change, closed, keys)).toBe(true);
  expect([
    isClosedByPurser(change, closed, []),
    isClosedByPurser({ ...change, number: 8 }, closed, keys),
    isClosedByPurser(change, { ...closed, id: "9" }, keys),
    isClosedByPurser(change, { ...closed, lastComment: "6" }, keys),
    isClosedByPurser(change, { ...closed, opening: signed }, keys),
  ]).toEqual(Array(5).fill(false));
  expect(readReviewVerdict(closed.opening, keys)).toBeUndefined();
});
