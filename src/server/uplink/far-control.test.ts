import { expect, test } from "vitest";
import { Failure } from "../../platform/failure.ts";
import { farControl } from "./far-control.ts";

const dropped = () => Promise.reject(new Failure({ code: "link-lost", message: "Lost.", fix: "Wait." }));

function nodeAsking(ask) {
  const booked = [];
  const book = async (entries) => {
    booked.push(...entries.map(({ kind, args }) => [kind, ...args]));
    return [];
  };
  return { ...farControl({ desk: async () => ({ ask, book }) }, () => {}), booked };
}

test("a question is asked again after a drop, but nothing that has an effect", async () => {
  const asked = [];
  const failing = (name) => () => dropped().finally(() => asked.push(name));
  const names = ["lease", "authorize", "merge", "open"];
  const { control } = nodeAsking(Object.fromEntries(names.map((name) => [name, failing(name)])));
  for (const name of names) await expect(control[name]({}, {})).rejects.toThrow("Lost.");
  expect(asked).toEqual(["lease", ...names]);
});

test("the server is not told of the node's proxy", async () => {
  const { control } = nodeAsking({ keys: async (session) => session });
  const network = { httpsProxy: "http://user:password@proxy.test" };
  expect(await control.keys({ id: "a", network }, "forge.test")).toEqual({ id: "a", network: {} });
});

test("a session whose opening was lost is ended, but none that is held or on its way", async () => {
  const arriving = Promise.withResolvers();
  const { control, endStrays, booked } = nodeAsking({
    open: () => arriving.promise,
    running: async () => [{ id: "held" }, { id: "stray" }],
  });
  const opening = control.open({}, {});
  await endStrays("node");
  expect(booked).toEqual([]);
  arriving.resolve({ record: { id: "held" } });
  await opening;
  await endStrays("node");
  expect(booked).toEqual([["end", "stray", "interrupted", null]]);
});
