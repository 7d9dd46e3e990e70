import { expect, test } from "vitest";
import { compare, inTurns, report } from "./support/figures.ts";
import { projectOnGitHub, REPOSITORY } from "./support/github.ts";
import { projectOnGitLab } from "./support/gitlab.ts";
import { startNginx } from "./support/peers.ts";

/** The limit for any proxy: nginx keeps a connection to the forge, and gh reaches it with no TLS. Gives gh's setting. */
async function poolForGh(user): Promise<string> {
  const socket = user.path("gh.sock");
  const pool = `upstream forge { server api.github.com:443; keepalive 4; }
    server { listen unix:${socket}; location / {
      proxy_pass https://forge; proxy_ssl_protocols TLSv1.3; proxy_http_version 1.1;
      proxy_set_header Connection ""; proxy_set_header Host api.github.com;
    } }`;
  await startNginx(user, { "nginx.test": "" }, pool);
  user.write("pooled/config.yml", `version: 1\nhttp_unix_socket: ${socket}\n`);
  return `GH_CONFIG_DIR=${user.path("pooled")}`;
}

test("git and gh, 30 ms from the forge", async () => {
  const { github, user, inside, outside } = await projectOnGitHub(30);
  const [session, host] = [await inside(), await outside()];
  const both = (script) =>
    inTurns({ purser: () => session.time(script), outside: () => host.time(script) }, { rounds: 9, warmUps: 2 });

  compare("`git ls-remote`, 30 ms away", "ms", await both("git ls-remote origin"), 1.5);
  const tip = github.commit(REPOSITORY, { branch: "topic", from: "main", files: { "topic.txt": "New\n" } });
  expect(await session.run("git ls-remote origin topic")).toEqual([`${tip}\trefs/heads/topic`]);

  const { number } = github.addPullRequest(REPOSITORY, { head: "topic", title: "Add a topic", author: "developer" });
  const view = `gh pr view ${number} | grep 'Add a topic'`;
  const pooled = `${await poolForGh(user)} ${view}`;
  const viewers = { purser: () => session.time(view), outside: () => host.time(view), nginx: () => host.time(pooled) };
  compare("`gh pr view`, 30 ms away", "ms", await inTurns(viewers, { rounds: 15, warmUps: 4 }), 1.5);
  compare("`gh --version`, which is gh's own start", "ms", await both("gh --version"));
});

test("git and glab, 30 ms from GitLab", async () => {
  const { gitlab, path, inside, outside } = await projectOnGitLab(30);
  const [session, host] = [await inside(), await outside()];
  const both = (script) =>
    inTurns({ purser: () => session.time(script), outside: () => host.time(script) }, { rounds: 5, warmUps: 2 });
  gitlab.commit(path, { branch: "topic", from: "main", files: { "topic.txt": "New\n" } });
  gitlab.addMergeRequest(path, { source: "topic", title: "Add a topic", author: "developer" });

  compare("`git ls-remote` on GitLab, 30 ms away", "ms", await both("git ls-remote origin"), 1.5);
  compare("`glab mr view`, 30 ms away", "ms", await both("glab mr view 1 | grep 'Add a topic'"), 1.5);
  compare("`glab mr note`, 30 ms away", "ms", await both("glab mr note 1 -m Noted"));
  compare("`glab --version`, which is glab's own start", "ms", await both("glab --version"));
});

test.each([0, 50])("an ordinary push, %i ms from the forge", async (roundTripMs) => {
  const { inside, outside, served } = await projectOnGitHub(roundTripMs);
  const last = (ending) => served.findLast(({ url }) => url.endsWith(ending));
  async function pusher(shell, branch) {
    await shell.run(`git checkout -qb ${branch}`);
    return async () => {
      await shell.run("echo $RANDOM | tee -a src/[1-3].txt && git commit -qam 'Change three files'");
      const whole = await shell.time("git push -q origin HEAD");
      // Purser holds a push between these two, so what it saves on connecting cannot hide what it adds.
      return { whole, sending: last("/git-receive-pack").arrived - last("=git-receive-pack").answered };
    };
  }
  const contenders = { purser: await pusher(await inside(), "one"), host: await pusher(await outside(), "two") };
  const { purser, host } = await inTurns(contenders, { rounds: 7, warmUps: 2, pauseMs: 100 });
  compare(`\`git push\`, ${roundTripMs} ms away`, "ms", { purser: purser.whole, outside: host.whole });
  report("of that, held for inspection and policy", "ms", purser.sending - host.sending, roundTripMs ? undefined : 100);
});
