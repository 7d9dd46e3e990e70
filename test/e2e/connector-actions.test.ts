import { randomBytes } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Intents } from "../../src/broker/intents.ts";
import { Vault } from "../../src/identity/vault.ts";
import { Upstreams } from "../../src/platform/upstream.ts";
import { Accounts } from "../../src/server/control/accounts.ts";
import { callConnectorAction } from "../../src/server/control/connector-actions.ts";
import { UserConfigFile } from "../../src/server/user-config.ts";
import { openStore } from "../../src/store/open.ts";
import { serve } from "../support/front.ts";
import { testAuthority } from "../support/network.ts";

const PAGER = `
[connectors.pager]
hosts = "api.pager.test"
header = { name = "authorization", value = "Bearer {token}" }
actions.note = { method = "post", path = "/incidents/{id}/notes", inputs = ["id", "text"], body = { note = "{text}" } }
`;

async function signedInTo(connector, host, answer, config = PAGER) {
  const folder = mkdtempSync("/tmp/actions-");
  writeFileSync(join(folder, "config.toml"), config);
  const store = await openStore({ file: join(folder, "purser.db") });
  onTestFinished(() => store.close());
  const vault = new Vault(store.credentials, randomBytes(32));
  await vault.save("local", connector, "account", { token: "the-token", hosts: [host] });
  const accounts = new Accounts(store, vault, new UserConfigFile(join(folder, "config.toml")), new Upstreams());
  const received = [];
  await serve(host, async (request, response) => {
    received.push({ url: request.url, token: request.headers.authorization, body: JSON.parse(await text(request)) });
    if (answer) response.end(JSON.stringify(answer));
    else response.destroy();
  });
  const services = { accounts, broker: { intents: new Intents(store.intents, "node", async () => {}) } };
  const usual = { owner: "local", network: { extraCaFile: testAuthority.file }, connector, key: "step" };
  const call = (action, inputs, grant = {}) =>
    callConnectorAction(services, {
      ...usual,
      action,
      inputs,
      grant: { connectors: [connector], mode: "review", ...grant },
    });
  return { call, received, accounts };
}

test("a comment reaches Linear once, with its text as a variable, and is audited", async () => {
  const comment = { id: "c1", url: "https://linear.app/c1" };
  const { call, received, accounts } = await signedInTo("linear", "api.linear.app", {
    data: { commentCreate: { comment } },
  });
  const inputs = { issue: "ENG-1", text: '" }) { issueDelete {issue}' };
  expect([await call("comment", inputs), await call("comment", inputs)]).toEqual([comment, comment]);
  expect(received).toMatchObject([{ url: "/graphql", token: "the-token", body: { variables: inputs } }]);
  expect(received[0].body.query).not.toContain("issueDelete");
  expect((await accounts.store.audit.page({ owner: "local", limit: 9 })).items).toMatchObject([
    { target: "linear comment", decision: "allow" },
  ]);
});

test("an error inside a 200 is a failure, and read-only mode may read but not write", async () => {
  const { call, received } = await signedInTo("linear", "api.linear.app", {
    errors: [{ message: "Entity not found" }],
  });
  await expect(call("comment", { issue: "ENG-1", text: "Hi" }, { mode: "read-only" })).rejects.toThrow("read-only");
  await expect(call("get-issue", { id: "ENG-1" }, { connectors: [] })).rejects.toThrow("not granted");
  expect(received).toEqual([]);
  await expect(call("get-issue", { id: "ENG-1" }, { mode: "read-only" })).rejects.toThrow("Entity not found");
});

test("a user's connector needs no code, and an input cannot change where a call goes", async () => {
  const { call, received } = await signedInTo("pager", "api.pager.test", { ok: true });
  await expect(call("note", { id: "..", text: "" })).rejects.toThrow("cannot stand in an address");
  await expect(call("note", { id: "7" })).rejects.toThrow("needs the input text");
  await expect(call("note", { id: "7", text: "", admin: true })).rejects.toThrow("has no input admin");
  await expect(call("constructor", {})).rejects.toThrow("no action called");
  expect(await call("note", { id: "../keys?all#", text: "Hi" })).toEqual({ ok: true });
  expect(received).toEqual([
    { url: "/incidents/..%2Fkeys%3Fall%23/notes", token: "Bearer the-token", body: { note: "Hi" } },
  ]);
});

test("a write whose answer is lost is not sent again", async () => {
  const { call, received } = await signedInTo("pager", "api.pager.test", undefined);
  for (const _attempt of [1, 2]) await expect(call("note", { id: 7, text: "Hi" })).rejects.toThrow("It is not known");
  expect(received).toHaveLength(1);
});

test.each([
  ['"{text}"', '"Said: {text}"', "must hold {text}"],
  ["{id}", "{incident}", "{incident} in its path"],
  ["actions.note", "events.note = {} #", "needs both webhook and events"],
])("a connector with %s written as %s is refused", async (from, to, words) => {
  const { accounts } = await signedInTo("pager", "api.pager.test", {}, PAGER.replace(from, to));
  expect(() => accounts.config.read()).toThrow(words);
});
