import { join } from "node:path";
import { expect, test } from "vitest";
import { readPage } from "../manual/pages.ts";
import { startMergingGitea } from "../support/merging.ts";
import { CHECKOUT } from "../support/namespace/layout.ts";
import { peer } from "../support/peers.ts";
import { openTerminal } from "../support/terminal.ts";

const { fences } = readPage(join(CHECKOUT, "docs/getting-started.md"));
const scriptWith = (words: string) => fences.find(({ content }) => content.includes(words)).content;

test.skipIf(!peer("gitea") || !peer("tmux"))(
  "the first chapter's commands take a session's work to a merge",
  async () => {
    const world = await (await startMergingGitea())();
    const { user } = world;
    const cwd = "project";

    const tried = await user.sh(`set -e\n${scriptWith("--name first")}`, { cwd });
    expect(tried, tried.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("main was refused") });
    expect(tried.stdout).toMatch(/refuse.*main is the default branch/);
    expect(user.read("project/hello.txt")).toBe("Hello\n");

    const number = await world.openChange({ head: "hello", base: "main", title: "Say hello", author: "developer" });
    const terminal = await openTerminal(user, { cwd });
    await terminal.enter(`sh -e ${user.write("merge.sh", scriptWith("purser merge"))}`);
    await terminal.waitFor("Approve this?");
    expect(await world.stateOf(number)).toBe("open");
    await terminal.enter("y");
    await terminal.waitFor("Merged");
    expect(await world.stateOf(number)).toBe("merged");
  },
);
