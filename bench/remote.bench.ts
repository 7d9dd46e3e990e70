import { test } from "vitest";
import { startGitea } from "../test/support/gitea.ts";
import { startNode } from "../test/support/nodes.ts";
import { outputOf } from "../test/support/processes.ts";
import { startServer } from "../test/support/serving.ts";
import { inTurns, report, timed, written } from "./support/figures.ts";
import { ECHO, keyboardFor } from "./support/keyboard.ts";

test("a session on a server, over the loopback", async () => {
  const gitea = await startGitea();
  const server = await startServer({ host: gitea.host, provider: "gitea", admin: await gitea.createUser("first") });
  const user = server.admin;
  const files = Array.from({ length: 2000 }, (_, at) => [`src/${at % 40}/${at}.txt`, crypto.randomUUID().repeat(100)]);
  await user.repository("project", Object.fromEntries(files));

  const start = () => timed(() => outputOf(user.purser(["run", "--", "true"], { cwd: "project" })));
  report("`purser run --server -- true`, 2,000 files, the first time", "ms", await start());
  user.write("project/src/0/0.txt", "edited\n");
  report("the same again, with an edit", "ms", (await inTurns({ start }, { rounds: 5, warmUps: 0 })).start);

  const keyboards = {
    outside: await keyboardFor(user, ECHO),
    server: await keyboardFor(user, `purser run -- ${ECHO}`),
  };
  const [own] = (await user.call("get", "/nodes")).body;
  await startNode(server);
  await outputOf(user.purser(["node", "drain", own.name]));
  keyboards.node = await keyboardFor(user, `purser run -- ${ECHO}`);
  const { outside, ...remote } = await inTurns(keyboards, { rounds: 200, warmUps: 10, pauseMs: 10 });
  for (const [where, time] of Object.entries(remote))
    report(
      `added to each key by a session on a ${where}`,
      "ms",
      time - outside,
      5,
      `outside ${written(outside, "ms")}`,
    );
});
