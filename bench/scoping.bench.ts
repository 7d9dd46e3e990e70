import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import schema from "../src/providers/github/graphql/schema.json" with { type: "json" };
import { grants, newClassifier, sessionRequest, TOOLS } from "../test/github/graphql-support.ts";
import { developer } from "../test/support/developer.ts";
import { CHECKOUT, stagedPaths } from "../test/support/namespace/layout.ts";
import { outputOf, run } from "../test/support/processes.ts";
import { inTurns, report, timed } from "./support/figures.ts";
import { projectOnGitHub, REPOSITORY } from "./support/github.ts";

test("scoping the query of gh pr view", async () => {
  const { github, token, outside } = await projectOnGitHub();
  github.commit(REPOSITORY, { branch: "topic", from: "main", files: { "topic.txt": "New\n" } });
  const { number } = github.addPullRequest(REPOSITORY, { head: "topic", title: "Add a topic", author: "developer" });
  await (await outside()).run(`gh pr view ${number}`);
  const asked = JSON.stringify(github.requests.find(({ body }) => body.query?.includes("PullRequestByNumber")).body);

  async function client({ url, body }) {
    const reply = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers: { authorization: `Bearer ${token}` },
    });
    return { status: reply.status, headers: Object.fromEntries(reply.headers), body: Buffer.from(await reply.bytes()) };
  }
  const classifier = newClassifier();
  const classify = () =>
    classifier(sessionRequest(asked), { client, login: "developer", repositories: grants(REPOSITORY) });
  const reply = await client({ url: github.urls.graphql, body: (await classify()).body });
  const scope = async () => (await classify()).rewriteReply(reply.body, TOOLS);
  expect(String(await scope())).toContain("Add a topic");

  const { repeated } = await inTurns({ repeated: () => timed(scope) }, { rounds: 200 });
  report("scoping a repeated `gh pr view` query and filtering its reply", "ms", repeated, 0.5);
});

test("the cost of GitHub's schema", async () => {
  const user = developer();
  await user.repository();
  const holdsSchema = (file) => readFileSync(file, "utf8").replaceAll("\\\n", "").includes(schema.PullRequest);
  expect(holdsSchema(join(stagedPaths().package, "dist/daemon.bundle.js"))).toBe(true);
  const listLoaded = user.write(
    "list.cjs",
    'process.on("exit", () => console.log(Object.keys(require.cache).join("\\n")));',
  );
  const command = ["node", "--require", listLoaded, join(stagedPaths().bin, "purser"), "run", "--", "true"];
  const loaded = (await outputOf(user.run(command, { cwd: "project" }))).split("\n");
  expect(loaded).toContainEqual(expect.stringMatching(/cli\.cjs$/));
  report("files with GitHub's schema that `purser run` loads", "", loaded.filter(holdsSchema).length, 0);

  const folder = join(CHECKOUT, "src/providers/github/graphql");
  const loadAll = `await import("${folder}/json.ts");
    const before = process.memoryUsage.rss();
    const { typeNamed } = await import("${folder}/schema.ts");
    Object.keys((await import("${folder}/schema.json", { with: { type: "json" } })).default).forEach(typeNamed);
    console.log((process.memoryUsage.rss() - before) / 2 ** 20);`;
  const load = async () => Number(await outputOf(run(["node", "--input-type=module", "-e", loadAll])));
  report("memory for the schema, with every type parsed", "MB", (await inTurns({ load }, { rounds: 3 })).load, 30);
});
