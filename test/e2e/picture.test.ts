import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { clone, withToken } from "../support/github-user.ts";
import { peer } from "../support/peers.ts";
import { BUGGY, FIXED } from "../support/reviewing.ts";
import { openTerminal } from "../support/terminal.ts";
import { pictureOf } from "../support/terminal-picture.ts";

const COLUMNS = 124;

// scripts/picture keeps what this draws, as docs/images/session.svg.
test.skipIf(!peer("gh") || !peer("tmux"))("the session in the README's picture goes as it shows", async () => {
  const github = await startGitHub();
  github.addRepository("developer/shop", { files: BUGGY });
  const user = await withToken(github);
  await clone(user, github, "developer/shop");
  user.write("shop/cart.js", FIXED["cart.js"]);
  await user.sh("git switch -qc fix-total && git commit -qam 'Count the first price'", { cwd: "shop" });

  const terminal = await openTerminal(user, { cwd: "shop", columns: COLUMNS, rows: 60 });
  async function type(line: string) {
    await terminal.enter(line);
    const isAnswered = (screen: string) => screen.includes(line) && screen.endsWith("\n[purser] shop$");
    await expect.poll(terminal.screen, { timeout: 30_000 }).toSatisfy(isAnswered);
  }
  await type("purser run --name fix");
  await type("echo $GH_TOKEN");
  await type("git push -q origin HEAD:main");
  await type("git push -qu origin fix-total && gh pr create --fill");
  await type("gh pr merge --squash");

  const screen = await terminal.screen();
  expect(screen).toMatch(/purser_sealed_.*main is the default branch.*\/pull\/1\n.*a person's approval to merge/s);
  const { PURSER_TEST_SHOTS: folder } = process.env;
  const picture = await pictureOf(await terminal.coloured(), COLUMNS, "A session in a terminal");
  if (folder) writeFileSync(join(folder, "session.svg"), picture);
});
