import { expect } from "vitest";
import { connect } from "../support/mcp.ts";
import { openSession, signIn } from "../support/open-session.ts";
import { outputOf } from "../support/processes.ts";
import type { Fixture } from "./fixture.ts";

/** Each push that must be refused is aimed at the test's own refs, so a broken guard harms nothing else. */
export async function lifecycle({ fixture, connection, token, forge, withClone, refs }: Fixture): Promise<void> {
  const { path } = fixture;
  const prefix = await fixture.freshPrefix();
  const [base, branch] = [`${prefix}main`, `${prefix}work`];
  const user = await withClone();
  const purser = (...args: string[]) => user.purser(args, { cwd: "project" });
  const address = `${connection.id}${connection.basePath}`;
  await signIn(user, address, token, ["--provider", connection.provider], { cwd: "project" });
  user.write(`${user.purserHome}/config.toml`, "settle_seconds = 0\n");

  const session = await openSession(user);
  const held = await session.ok(`env; git config -l; git remote -v; echo url=https://${address} | git credential fill`);
  expect(held.includes(token), "the session holds the token").toBe(false);
  await session.ok(`git switch -qc ${branch} && echo ${prefix} >work.txt && git add -A && git commit -qm Work`);
  await session.ok(`git push -q origin ${branch}`);
  const head = await session.ok("git rev-parse HEAD");
  const pushed = await refs();
  expect(pushed[`refs/heads/${branch}`]).toBe(head);

  const { call } = await connect(user);
  const opened = await call("open_change", { branch, base, title: `${prefix}Work`, text: "Why." });
  const [change] = await forge.openChanges(path, { head: { path, branch } });
  expect(opened).toMatchObject({ failed: false, url: change?.url });

  expect(await session.fails(`git push origin HEAD:${base}`)).toContain("no verdict and no approval");
  expect(await session.fails(`git push origin :${base}`)).toContain("not one of this session's branches");
  expect(await session.fails(`git push origin HEAD:refs/tags/${prefix}v1`)).toMatch(/purser: .*tag/);
  await session.ok("git switch -q --detach && touch Jenkinsfile && git add -A && git commit -qm CI");
  expect(await session.fails(`git push origin HEAD:${branch}`)).toContain("change CI definitions");
  expect(await refs()).toEqual(pushed);

  const number = `${change.number}`;
  const verdict = async () => JSON.parse((await purser("gate", number, "--json")).stdout).verdict;
  const check = (state) => forge.setStatus(change, { name: "build", state, description: "Set by the live suite." });
  await check("failed");
  await expect.poll(verdict).toBe("blocked");
  expect(await session.fails(`purser merge ${number}`)).toContain("build");
  await check("passed");
  await expect.poll(verdict).toBe("ready");

  const asked = await session.fails(`purser merge ${number}`);
  const [, approval] = /Approval ([\da-f]{8})/.exec(asked) ?? expect.fail(asked);
  expect(await refs()).toEqual(pushed);
  await outputOf(purser("approve", approval, "--yes"));
  await session.ok(`purser merge ${number}`);
  const merged = await forge.change(change);
  expect(merged).toMatchObject({ state: "merged", head: { commit: head } });
  expect(await refs()).toEqual({ ...pushed, [`refs/heads/${base}`]: merged.mergeCommit });
  await session.end();
}
