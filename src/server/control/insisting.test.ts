import { expect, test } from "vitest";
import { insisting } from "./insisting.ts";

test("a write that meets passing trouble is made later, once, and one that cannot be made holds up no other", async () => {
  const troubles = new Map([
    ["bad", ["passing", "lasting"]],
    ["refused", ["lasting"]],
    ["good", ["passing"]],
  ]);
  const written: string[] = [];
  const caughtUp = Promise.withResolvers<void>();
  const write = insisting(
    async (name: string) => {
      const trouble = troubles.get(name)?.shift();
      if (trouble) throw trouble;
      written.push(name);
      caughtUp.resolve();
    },
    (error) => error === "passing",
  );
  const heard = await Promise.all([...troubles.keys()].map((name) => write(name).catch((error: unknown) => error)));
  await caughtUp.promise;
  expect([heard, written]).toEqual([["passing", "lasting", "passing"], ["good"]]);
});
