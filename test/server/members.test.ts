import { expect, test, vi } from "vitest";
import { ROUTES } from "../../src/server/api/routes.ts";
import { automationHost } from "../automations/host.ts";

const FORGE = "forge.test";

// At the forge, every login is a stranger's by now.
vi.mock("../../src/server/team/forge-people.ts", async (original) => ({
  ...(await original()),
  entranceOf: async () => ({}),
  peopleAt: async () => ({ people: { findUser: async (_client, login) => ({ id: "stranger", login }) } }),
}));

async function teamWithAna() {
  const { services } = await automationHost();
  const { store, vault } = services.accounts;
  vi.spyOn(services.team, "requireServer").mockReturnValue("https://purser.test");
  await store.credentials.saveConnection({ id: FORGE, provider: "gitea", basePath: "" });
  const { owner } = await store.members.admit({ connection: FORGE, account: "first", login: "ada" }, "admin");
  await store.members.admit({ connection: FORGE, account: "second", login: "ana" }, "member");
  await vault.save(owner, FORGE, "account", { token: "token", login: "ada", hosts: [FORGE] });
  const call = { ...services, principal: { kind: "person", owner, member: { owner, role: "admin" } }, network: {} };
  return {
    ask: (name, input) => ROUTES[name].handle(ROUTES[name].input.parse(input), call),
    async roles() {
      const rows = await store.members.where({ state: "active" });
      return Object.fromEntries(rows.map(({ account, role }) => [account, role]));
    },
  };
}

test.each(["setRole", "admitMember"])("%s promotes the member, and not whoever has taken their login", async (name) => {
  const { ask, roles } = await teamWithAna();
  await ask(name, { login: "Ana", role: "admin" });
  expect(await roles()).toEqual({ first: "admin", second: "admin" });
});

test("a removal goes by the stored account, and a change of role lets nobody back in", async () => {
  const { ask, roles } = await teamWithAna();
  await ask("removeMember", { login: "ana" });
  await expect(ask("setRole", { login: "ana", role: "admin" })).rejects.toThrow("no member called ana");
  await expect(ask("setRole", { login: "ada", role: "member" })).rejects.toThrow("the only admin");
  expect(await roles()).toEqual({ first: "admin" });
});

test("a login's new holder can be admitted, and its former one still be named", async () => {
  const { ask, roles } = await teamWithAna();
  await ask("admitMember", { login: "ana" });
  await ask("setRole", { login: "ana~second", role: "admin" });
  expect(await roles()).toEqual({ first: "admin", second: "admin", stranger: "member" });
});
