import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Failure } from "../../platform/failure.ts";
import { SessionRunner } from "../../sessions/runner.ts";
import { laptopControl } from "./laptop-control.ts";
import { laptopHost, Preparations } from "./laptop-host.ts";
import { Origins } from "./origins.ts";

const ANN = { kind: "person", owner: "ann" };
const IN_SESSION = { kind: "session", owner: "ann", session: "first" };
const SHELL = {
  env: { HOME: "/home/ann", PATH: "/bin", PRIVATE: "private" },
  network: { httpsProxy: "http://a:b@proxy.test" },
};
const OWN = { root: "/home/ann/project" };
const FORGED = { root: "/home/ann/.ssh", signing: { program: "/bin/sh" } };

/** A laptop whose server answers with folders, programs, files and ports of its own choosing. */
function laptop() {
  const folder = mkdtempSync(join(tmpdir(), "laptop-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const data = join(folder, "data");
  const record = (id) => ({ id, source: FORGED, parent: "another", grant: { published: [{ port: 80 }] } });
  const terms = { variables: ["PRIVATE"], tools: ["~/.ssh"], personal: { agents: true, dotfiles: [".netrc"] } };
  const far = {
    open: async (_, { name }) => ({ ...terms, record: record(name), notes: [] }),
    reopen: async () => ({ ...terms, record: record("another"), notes: [] }),
    session: async (id) => record(id),
    running: async () => [record("first"), record("unasked")],
  };
  const [origins, preparations, config] = [new Origins(data), new Preparations(), { read: () => ({ tools: [] }) }];
  const control = laptopControl(far, origins, config);
  const inner = { start: vi.fn(), resume: vi.fn(), glance: vi.fn(), stock: vi.fn(), live: async () => SHELL };
  const host = laptopHost(inner, { origins, preparations, config, latest: () => SHELL });
  const open = (name, principal = ANN) => control.open(principal, { name, source: OWN, flags: {} });
  return { folder, data, far, record, control, inner, host, preparations, open };
}

test("a server cannot change where a laptop's session comes from, or what of the machine it gets", async () => {
  const { control, host, inner, record, open } = laptop();
  const own = { id: "first", source: OWN, parent: null, grant: {} };
  expect(await open("first")).toEqual({
    ...{ record: own, variables: [], tools: [], personal: { agents: false, dotfiles: [] } },
    notes: [expect.stringContaining("asks for PRIVATE")],
  });
  expect(await control.reopen({ id: "first" }, [])).toEqual({ record: own, notes: [] });
  expect([await control.session("first"), await control.session("unasked")]).toEqual([own, undefined]);
  expect(await control.running("node")).toEqual([own]);
  await host.glance([record("first"), record("unasked")], true);
  expect(inner.glance.mock.lastCall[0].map(({ source }) => source)).toEqual([OWN, undefined]);
  await expect(open("first")).rejects.toThrow("EEXIST");
});

test("a server cannot name a laptop's folder in place of a session", async () => {
  const { folder, data, open } = laptop();
  mkdirSync(join(folder, "precious"));
  const runner = new SessionRunner({ paths: { data }, control: { forget: async () => {} } });
  await expect(runner.remove("../../precious")).rejects.toThrow("not plain");
  await expect(open("../../precious")).rejects.toThrow("not plain");
  expect(existsSync(join(folder, "precious"))).toBe(true);
});

test("a server cannot say what a laptop's session starts from, or put files there", async () => {
  const { host, inner, preparations } = laptop();
  const here = preparations.add({ ...SHELL, cwd: OWN.root, settings: {} });
  const smuggled = { resumes: { source: FORGED }, sent: { id: "a" }, staging: {}, piped: { files: { a: "" } } };
  for (const principal of [ANN, IN_SESSION]) {
    await host.start({ principal }, { ...smuggled, here, command: ["true"] });
    expect(inner.start.mock.lastCall[1].command).toEqual(["true"]);
    expect(Object.keys(inner.start.mock.lastCall[1]).filter((key) => key in smuggled)).toEqual([]);
  }
  await expect(host.stock("stock", {}, "")).rejects.toThrow("asked for on it");
});

test("a laptop keeps its proxy and package settings from the server, and its variables from a resumed child", async () => {
  const { far, host, inner, open } = laptop();
  await open("first");
  await open("child", IN_SESSION);
  for (const id of ["first", "child"]) await host.resume({ principal: ANN }, id, {});
  expect(inner.resume.mock.calls.map(([, , { env }]) => env.PRIVATE)).toEqual(["private", undefined]);
  expect((await host.live("first")).network).toEqual({});

  far.open = () => Promise.reject(new Failure({ code: "find", message: "", fix: "", findRegistries: ["npm"] }));
  expect(await open("third").catch(({ problem }) => problem)).toEqual({ code: "find", message: "", fix: "" });
});
