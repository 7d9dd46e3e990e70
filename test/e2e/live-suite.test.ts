import { beforeAll, describe, expect, test } from "vitest";
import { bind, MARKER } from "../live/binding.ts";
import { developer } from "../support/developer.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { CHECKOUT } from "../support/namespace/layout.ts";
import { peer } from "../support/peers.ts";

const FIXTURE = "developer/fixture";

describe.skipIf(!peer("gitea"))("the live suite, on a real Gitea", () => {
  let gitea: Gitea;
  let token: string;
  const ids: Record<string, string> = {};
  beforeAll(async () => {
    gitea = await startGitea();
    ({ token } = await gitea.createUser("developer"));
    for (const name of ["fixture", "precious", "copy"]) {
      await gitea.createRepository(`developer/${name}`);
      ids[name] = `${(await gitea.api("GET", `/repos/developer/${name}`)).id}`;
    }
    for (const path of [FIXTURE, "developer/copy"]) await gitea.addFile(path, MARKER, `${ids.fixture}\r\n`);
    await gitea.addFile("developer/precious", MARKER, ids.precious, "proposed");
    for (const [from, name] of [
      ["fixture", "former"],
      ["former", "fixture"],
    ])
      await gitea.api("PATCH", `/repos/developer/${from}`, { name });
  });

  const settings = (name = "fixture", others = {}) => ({
    ...{ PURSER_LIVE_PROVIDER: "gitea", PURSER_LIVE_HOST: gitea.host, PURSER_LIVE_TOKEN: token },
    ...{ PURSER_LIVE_REPOSITORY: `developer/${name}`, PURSER_LIVE_ID: ids[name] ?? ids.fixture, ...others },
  });
  const writes = () => gitea.requests.filter(({ method, url }) => method !== "GET" || url.includes("receive-pack"));

  /** As scripts/live ends, but with this run's build, and without writing in the checkout. */
  function runSuite(env, pattern: string) {
    const vitest = ["node", "node_modules/vitest/vitest.mjs", "run", "--config", "test/live/vitest.config.ts"];
    return developer().run([...vitest, "--configLoader", "native", "--no-cache", "--no-color", "-t", pattern], {
      cwd: CHECKOUT,
      env,
    });
  }

  test.each([
    ["nothing set", () => ({}), "PURSER_LIVE_PROVIDER, PURSER_LIVE_HOST, PURSER_LIVE_REPOSITORY, PURSER_LIVE_ID"],
    ["no id", () => settings("fixture", { PURSER_LIVE_ID: " " }), "PURSER_LIVE_ID must be set"],
    ["a name for an id", () => settings("fixture", { PURSER_LIVE_ID: FIXTURE }), "the repository's number"],
    ["a number for a GUID", () => settings("fixture", { PURSER_LIVE_PROVIDER: "azure-devops" }), "its GUID"],
    ["an unknown provider", () => settings("fixture", { PURSER_LIVE_PROVIDER: "git" }), "must be one of"],
    ["plain HTTP", () => settings("fixture", { PURSER_LIVE_HOST: `http://${gitea.host}` }), "serves HTTPS"],
    ["a wrong token", () => settings("fixture", { PURSER_LIVE_TOKEN: "wrong" }), "rejected the credential"],
    ["a missing repository", () => settings("absent"), "answered 404"],
    ["the fixture's former name", () => settings("former"), "answered 301"],
    ["another repository's id", () => settings("copy", { PURSER_LIVE_ID: ids.fixture }), "not the repository with"],
    ["a marker off the default branch", () => settings("precious"), `has no ${MARKER}`],
    ["a copied marker", () => settings("copy"), "does not hold its id"],
  ])("refuses %s, and writes nothing", async (_what, env, cause) => {
    await expect(bind(env())).rejects.toThrow(cause);
    expect(writes()).toEqual([]);
  });

  test("runs no test on a repository that it refuses", async () => {
    const { code, stderr } = await runSuite(settings("precious"), "");
    expect([code, stderr, writes()]).toEqual([1, expect.stringContaining("The live suite refuses"), []]);
  });

  test("passes on the fixture, removes what it and a killed run made, and leaves the rest alone", async () => {
    const api = (method, route, body?) => gitea.api(method, `/repos/${FIXTURE}/${route}`, body, "developer");
    const state = async () => ({
      refs: Object.entries(await gitea.refs(FIXTURE)).filter(([ref]) => !ref.startsWith("refs/pull/")),
      open: (await api("GET", "issues?state=open")).map(({ title }) => title),
      labels: await api("GET", "labels"),
    });
    async function leave(name: string) {
      await gitea.addFile(FIXTURE, "left.txt", name, name);
      await gitea.createPullRequest(FIXTURE, "developer", name);
      await api("POST", "issues", { title: name });
      await api("POST", "labels", { name, color: "#ff0000" });
    }
    await leave("kept");
    const before = await state();
    await leave("purser-live/killed");

    const { code, stdout, stderr } = await runSuite(settings(), "a session's work|of one issue");
    expect([code, stdout], stdout + stderr).toEqual([0, expect.stringContaining("2 passed")]);
    expect(await state()).toEqual(before);
    expect(writes().filter(({ url }) => !url.includes(`/${FIXTURE}`))).toEqual([]);
  });
});
