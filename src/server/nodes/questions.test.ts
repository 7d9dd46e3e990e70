import { tmpdir } from "node:os";
import { expect, test, vi } from "vitest";
import { Permits } from "./permits.ts";
import { questionsOf } from "./questions.ts";

const principal = { kind: "person", owner: "ann" };

test("a node cannot get the sign-in that a command implies by saying that its agent has no router", async () => {
  const node = { id: "node", kind: "node", owner: null };
  const open = vi.fn(async () => ({ lease: {} }));
  const permits = new Permits(node);
  const ask = questionsOf({ control: { open }, place: { cwd: tmpdir(), env: {} } }, node, {}, permits);
  const found = { nameStem: "work", source: { root: "/work", remotes: [] }, signs: false, routed: false };
  const host = permits.issuedBy({ start: (_, { command }) => ask.open(principal, { ...found, command, flags: {} }) });
  for (const choice of [{ connection: "openrouter" }, undefined])
    await host.start({ principal }, { command: ["claude"], settings: {}, agent: { plan: { choice } } });
  expect(open.mock.calls.map(([, { routed }]) => routed)).toEqual([true, false]);
});

test("a node cannot say which repository an upload is", async () => {
  const node = { id: "node", kind: "node", owner: null };
  const open = vi.fn(async () => ({ lease: {} }));
  const permits = new Permits(node);
  const ask = questionsOf({ control: { open }, place: { cwd: tmpdir(), env: {} } }, node, {}, permits);
  const [sent, claimed] = ["app", "payroll"].map((name) => ({ url: `https://forge.test/acme/${name}`, branch: "x" }));
  const found = { nameStem: "work", source: { root: "/work", remotes: [] }, signs: false, workbench: claimed };
  const host = permits.issuedBy({ start: (_, { command }) => ask.open(principal, { ...found, command, flags: {} }) });
  for (const workbench of [sent, undefined])
    await host.start({ principal }, { command: ["sh"], settings: {}, sent: { id: "a", workbench } });
  expect(open.mock.calls.map(([, { workbench }]) => workbench)).toEqual([sent, undefined]);
});
