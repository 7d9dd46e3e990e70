import { expect, test, vi } from "vitest";
import { stopIdlePolls } from "../../src/server/automations/switches.ts";
import { startRun } from "../../src/server/automations/triggers.ts";
import { automationIn } from "../../src/workflows/automations/parse.ts";
import { automationHost } from "./host.ts";

const SOURCE = `name: patient
on: manual
steps:
  - wait_for: change.merged
`;

test("a run that is retried after its repository's poll has ended is polled for again", async () => {
  const { services, post, reach } = await automationHost();
  vi.spyOn(services.hooks.poller, "takeStock").mockResolvedValue(Date.now());
  const polled = async () => (await services.hooks.implied()).map(({ repository }) => repository);
  const edition = { automation: automationIn(SOURCE), source: SOURCE, version: 1 };
  const terms = { inputs: {}, repository: { connection: "forge.test", path: "acme/app" } };
  await startRun(services, edition, terms, { owner: "local", origin: { cwd: "/", env: {}, network: {} } });
  const [{ id }] = await reach(/change.merged$/);
  await post(`/runs/${id}/cancel`);
  await stopIdlePolls(services);
  expect(await polled()).toEqual([]);

  await post(`/runs/${id}/retry`);
  expect(await polled()).toEqual(["acme/app"]);
  await reach(/change.merged$/);
});
