import { globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import manifest from "../package.json" with { type: "json" };
import { servingFrom } from "../src/server/team/serving.ts";
import { CHECKOUT } from "./support/namespace/layout.ts";
import { peer, requirePeer } from "./support/peers.ts";
import { outputOf, run } from "./support/processes.ts";

const inCheckout = (...command) => run(command, { cwd: CHECKOUT, env: { PATH: process.env.PATH } });

describe.skipIf(!peer("helm"))("the Helm chart", () => {
  const ENOUGH = {
    "image.repository": "images.test/purser",
    publicUrl: "https://purser.example.com",
    "database.secret": "database",
    "masterKey.secret": "key",
  };
  function render(changes = {}) {
    const values = Object.entries({ ...ENOUGH, ...changes }).map(([name, value]) => `--set-literal=${name}=${value}`);
    return inCheckout(requirePeer("helm"), "template", "team", "deploy/helm/purser", ...values);
  }
  async function podsOf(changes?) {
    const objects = parseAllDocuments(await outputOf(render(changes))).map((each) => each.toJS());
    expect(objects.map(({ kind }) => kind)).not.toContain("Secret");
    return objects.filter(({ kind }) => kind === "StatefulSet").map(({ spec }) => spec.template.spec);
  }

  test.each([
    [{ "database.secret": "" }, "Set database.secret"],
    [{ "masterKey.secret": "" }, "exactly one of masterKey.secret and masterKey.command"],
    [{ "masterKey.command": "print-key" }, "exactly one of masterKey.secret and masterKey.command"],
    [{ publicUrl: "" }, "Set publicUrl"],
    [{ publicUrl: "http://purser.example.com" }, "https://"],
    [{ "image.repository": "" }, "Set image.repository"],
    [{ "nodes.replicas": 1 }, "Set nodes.token.secret"],
  ])("does not render with %j", async (changes, why) => {
    expect(await render(changes)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(why) });
  });

  test.each(["10.1.2.3", "fd00::3"])("a server at %s understands its variables, and runs no sessions", async (host) => {
    const [{ containers }] = await podsOf({ "ingress.enabled": true });
    const env = Object.fromEntries(
      containers[0].env.map(({ name, value }) => [name, value?.replace("$(POD_IP)", host)]),
    );
    const [http, peers, metrics] = containers[0].ports.map(({ containerPort }) => ({ host, port: containerPort }));
    const { publicUrl } = ENOUGH;
    expect(servingFrom({}, env)).toMatchObject({ ...http, publicUrl, capacity: 0, peer: { listen: peers }, metrics });
  });

  test("a node gets neither the database nor the key, and no privilege", async () => {
    const pods = await podsOf({ "nodes.replicas": 2, "nodes.token.secret": "join" });
    const node = pods.find(({ containers }) => containers[0].name === "node");
    expect(JSON.stringify(node)).not.toMatch(/database|master|privileged|serviceAccountName/i);
    expect(node).toMatchObject({ hostUsers: false, automountServiceAccountToken: false });
  });

  test("Kubernetes expands nothing in the key's command", async () => {
    const [{ containers }] = await podsOf({ "masterKey.secret": "", "masterKey.command": 'get "$(POD_IP)"' });
    expect(containers[0].env).toContainEqual({ name: "PURSER_MASTER_KEY_COMMAND", value: 'get "$$(POD_IP)"' });
  });
});

test("the image's build is given everything that the package's sources import", () => {
  const read = (file) => readFileSync(join(CHECKOUT, file), "utf8");
  const sources = globSync("{src,web}/**/*.{ts,tsx}", { cwd: CHECKOUT }).filter((file) => !/\.test\./.test(file));
  const needed = sources.flatMap((file) =>
    [...read(file).matchAll(/^import .*"(\.\.\/[^"]+)"/gm)].map(([, path]) => join(file, "..", path).split("/")[0]),
  );
  const given = read("deploy/Dockerfile.dockerignore").match(/(?<=^!).+/gm);
  expect(given).toEqual(expect.arrayContaining([...new Set(needed)]));
});

test.skipIf(!peer("systemd-analyze"))("systemd finds no fault in the units", async () => {
  const units = readdirSync(join(CHECKOUT, "deploy/systemd")).map((name) => `deploy/systemd/${name}`);
  const { code, stderr } = await inCheckout("systemd-analyze", "verify", ...units);
  expect([code, stderr.match(/.*purser.*/g)]).toEqual([0, null]);
});

test.skipIf(!peer("actionlint"))("actionlint finds no fault in the workflows", async () => {
  const files = readdirSync(join(CHECKOUT, ".github/workflows")).map((name) => `.github/workflows/${name}`);
  expect(await inCheckout(requirePeer("actionlint"), ...files)).toMatchObject({ code: 0, stdout: "" });
});

test("this version could be released under its own tag, and under no other", async () => {
  const notesFor = (tag) => inCheckout(process.execPath, "scripts/release-notes.ts", tag);
  expect(await outputOf(notesFor(`v${manifest.version}`))).toMatch(/^\w/);
  expect(await notesFor("v99.0.0")).toMatchObject({ code: 1, stdout: "" });
});
