import { expect, test } from "vitest";
import { createProvider } from "../../src/providers/registry.ts";
import { pushOf, session } from "../gitlab/session-harness.ts";
import { requestOf } from "../rest/harness.ts";
import { world } from "./world.ts";

test("on GitLab, a push changes CI in any file that the branch or the default branch includes", async () => {
  const forge = world();
  const meaning = await session().classify("POST //git/acme/sub/app.git/git-receive-pack", pushOf(["new"], []));
  forge.findCiFiles = meaning.findCiFiles;
  forge.sh(`put ci/main.yml 'include: [apps/*/ci.yml, build/old.yml]'; put apps/web/ci.yml 'include: build/nested.yml'
    put build/nested.yml 'a: 1'; put build/later.yml 'a: 1'; git branch topic
    put ci/main.yml 'include: [apps/*/ci.yml, build/later.yml]'; publish
    on topic; put apps/web/compose.yml 'a: 2'; put build/run.sh true`);
  expect((await forge.push("topic")).ciFiles).toEqual([]);

  const included = ["apps/new/ci.yml", "build/later.yml", "build/nested.yml", "build/old.yml"];
  forge.sh(included.map((path) => `put ${path} 'a: 2'`).join("\n"));
  const pushed = await forge.push("topic");
  expect(pushed.ciFiles).toEqual(included);
  expect(await pushed.preview()).toContain(`Changes CI definitions: `);
});

test.each(["github", "gitea"])("on %s, a push changes CI in an action that a workflow uses", async (provider) => {
  const { classify } = createProvider({ connection: { id: "forge.test", provider, basePath: "" } });
  const [request] = requestOf("POST /acme/app.git/git-receive-pack");
  const push = {
    ...request,
    bodyStart: async (_limit, parse) =>
      parse(Buffer.from(pushOf(["new"], []).replace(" push-options", " agent=a-test").slice(0, -4))),
  };
  const forge = world();
  forge.findCiFiles = (await classify(push, { repositories: [] })).findCiFiles;
  forge.sh(`put .github/workflows/ci.yml 'steps: [uses: ./tools/build]'; publish; git branch topic; on topic
    put tools/build/action.yml 'a: 1'; put tools/build/index.js 1; put tools/other/action.yml 'a: 1'`);
  expect((await forge.push("topic")).ciFiles).toEqual(["tools/build/action.yml"]);
});
