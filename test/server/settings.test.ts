import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/server/api/routes.ts";
import { createBooks } from "../../src/server/control/books.ts";
import { automationHost } from "../automations/host.ts";

async function hostWithMembers() {
  const host = await automationHost();
  const as =
    (owner: string, role: string) =>
    (name: string, input = {}) => {
      const principal = { kind: "person", owner, member: { owner, role } };
      return ROUTES[name].handle(ROUTES[name].input.parse(input), { ...host.services, principal, network: {} });
    };
  return { ...host, store: host.services.accounts.store, admin: as("ada", "admin"), member: as("ana", "member") };
}

test("a profile's variables are never shown, and a member is shown nothing of the server's machine", async () => {
  const { admin, member, configure } = await hostWithMembers();
  configure(`[profiles.automation]\nmode = "review"\nenv = ["TOKEN=hunter2"]\nsetup = "make /srv/private"\n`);
  const [ofAdmin, ofMember] = [await admin("listProfiles"), await member("listProfiles")];
  expect(ofMember).toMatchObject({
    file: null,
    profiles: [{ name: "automation", mode: "review", settings: [{ key: "env", values: ["TOKEN=…"] }] }],
  });
  expect(JSON.stringify(ofAdmin)).toContain("/srv/private");
  expect(JSON.stringify([ofAdmin, ofMember])).not.toContain("hunter2");
});

test("a member sees only their own sign-ins, repositories and spending, and never a token", async () => {
  const { admin, member, services, store } = await hostWithMembers();
  await store.credentials.saveConnection({ id: "forge.test", provider: "gitea", basePath: "" });
  const signIn = { token: "the-raw-token", login: "ada-at-forge", hosts: ["forge.test"] };
  await services.accounts.vault.save("ada", "forge.test", "account", signIn);
  const secret = { connection: "forge.test", path: "acme/unannounced" };
  await store.repositories.save("ada", secret, null);
  const unpolled = { url: null, polled_at: null, poll_at: null, ciphertext: "" };
  await store.hooks.save({ connection: "forge.test", repository: secret.path, owner: "ada", ...unpolled });
  await store.sessions.add({
    ...{ id: "s", owner: "ada", name: "s", node: "n", parent: null, family: "s", depth: 0, state: "ended" },
    ...{ identity: "developer", command: [], source: {}, grant: { repositories: [secret] } },
    ...{ startedAt: 0, endedAt: 0, exitCode: 0 },
  });
  await createBooks(services.accounts, () => {}).record(["s", "2027-01 ada"], {
    ...{ connection: "router", model: "big", billing: "priced", usd: 2, calls: 1, estimatedCalls: 0 },
    ...{ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 },
  });

  const seenBy = (ask) =>
    Promise.all([ask("listConnections"), ask("listRepositories"), ask("showSpending", { by: "repository" })]);
  const [{ connections }, repositories, { lines }] = await seenBy(admin);
  expect(connections[0]).toMatchObject({ role: "forge", kind: "Gitea", signIns: [{ login: "ada-at-forge" }] });
  expect(JSON.stringify(connections)).not.toContain("the-raw-token");
  expect(repositories).toMatchObject([{ url: "https://forge.test/acme/unannounced", events: { via: "poll" } }]);
  expect(lines).toMatchObject([{ name: "forge.test/acme/unannounced", usd: 2 }]);

  expect(JSON.stringify(await seenBy(member))).not.toMatch(/ada-at-forge|unannounced/);
  await expect(member("showSpending", { all: "true" })).rejects.toMatchObject({ problem: { code: "admins-only" } });
});

test("an export has every page of what was asked for, runs no formula, and holds nobody else's for a member", async () => {
  const { admin, member, store } = await hostWithMembers();
  const entry = { time: 1, action: "push", decision: "allow", reason: "" };
  await store.audit.append([
    ...Array.from({ length: 2500 }, (_, at) => ({ ...entry, owner: "ana", target: `branch-${at}` })),
    { ...entry, owner: "ada", target: '=HYPERLINK("https://example.com")', reason: "one,\ntwo" },
  ]);
  const lines = (await text(await member("exportAudit", { format: "jsonl" }))).trim().split("\n");
  expect(new Set(lines.map((line) => JSON.parse(line).target)).size).toBe(2500);
  expect([lines.length, lines.join().includes("HYPERLINK")]).toEqual([2500, false]);
  await expect(member("exportAudit", { format: "csv", all: "true" })).rejects.toMatchObject({
    problem: { code: "admins-only" },
  });

  expect(await text(await admin("exportAudit", { format: "csv", all: "true", search: "hyperlink" }))).toContain(
    `"push","'=HYPERLINK(""https://example.com"")","allow","one,\ntwo",""\r\n`,
  );
  expect((await admin("listAudit", { action: "export-audit" })).items).toMatchObject([{ target: "everybody" }]);
});
