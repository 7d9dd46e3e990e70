import { expect, test } from "vitest";
import { startBrowser } from "../test/support/approving.ts";
import { ownDashboard } from "../test/support/dashboard.ts";
import { connect } from "../test/support/mcp.ts";
import { PAGES } from "../web/pages.ts";
import { SIZES, type Size, worldOf } from "./features/world.ts";
import { addRow, inTurns, timed, written } from "./support/figures.ts";
import { REPOSITORY } from "./support/github.ts";
import { openShell } from "./support/shell.ts";

/** Whatever takes longer than this is measured once. */
const SLOW_MS = 700;

type Work = () => Promise<unknown>;

interface Feature {
  name: string;
  purser: Work;
  /** What does the same job without Purser. */
  peer?: { name: string; work: Work };
  /** It changes something, and cannot be repeated. */
  once?: boolean;
}

/** In the order of a day's work, since each leaves what the next needs. Every command must succeed. */
async function* featuresOf(size: Size, world: Awaited<ReturnType<typeof worldOf>>): AsyncGenerator<Feature> {
  const { user, api } = world;
  const [host, bare] = [await openShell(user), await world.outside()];
  const quiet = (script: string) => `(${script}) >/dev/null`;
  const alone = (script?: string) =>
    script ? { name: /\b(?:git|gh)\b/.exec(script)[0], work: () => bare.run(quiet(script)) } : undefined;
  const cli = (args: string, peer?: string, what = "") => ({
    name: `\`purser ${args}\`${what}`,
    purser: () => host.run(quiet(`purser ${args}`)),
    peer: alone(peer),
  });
  const once = (feature: Feature) => ({ ...feature, once: true });
  const elsewhere = (name: string, args: string) =>
    once({ name, purser: () => host.run(quiet(`cd ../little && purser run ${args}`)) });

  yield once(cli("run --name work -- touch new", "git worktree add -q --detach ../other"));
  await host.run("purser resume work --detach -- sleep infinity");
  const session = await openShell(user, ["purser", "shell", "work", "--"]);
  const inside = (script: string, name = `\`${script}\``) => ({
    name: `in a session, ${name}`,
    purser: () => session.run(quiet(script)),
    peer: script.startsWith("purser") ? undefined : alone(`cd ../other && ${script}`),
  });
  const edit = (branch: string) =>
    `git switch -qc ${branch} && git ls-files packages | sed -n 1,${size.changed}p | xargs sed -i s/value/${branch}/ &&
    git commit -qam Edit`;
  await Promise.all([session.run(edit("inside")), bare.run(`(cd ../other && ${edit("outside")})`)]);

  for (const script of ["git status", "git log", "git fetch -q", "gh pr view 1 --comments", "gh pr checks 1"])
    yield inside(script);
  yield inside("gh pr list --limit 1000");
  yield once(inside("git push -q origin HEAD", "a first `git push`"));
  yield inside("git commit -qm Again --allow-empty && git push -q origin HEAD", "a further commit and push");
  yield inside("purser status");
  yield inside("purser gate 1");
  yield once(inside("purser run --name child -- true", "`purser run` of a child"));

  const { call } = await connect(user, ["shell", "work", "--", "purser", "mcp"]);
  let calls = 0;
  for (const [tool, peer] of [
    ["gate"],
    ["wait_for_checks", "gh pr checks 1 --watch"],
    ["failing_checks", "gh pr checks 1"],
    ["feedback", "gh pr view 1 --comments"],
    ["comment", "gh pr comment 2 --body Noted"],
  ]) {
    const input = () => (tool === "comment" ? { change: "2", text: `Note ${calls++}.` } : { change: "1" });
    const purser = async () => expect(await call(tool, input())).not.toMatchObject({ failed: true });
    yield { name: `MCP, \`${tool}\``, purser, peer: alone(peer) };
  }

  yield cli("diff work", "git -C ../other diff main");
  yield cli("sessions");
  yield cli("shell work -- true");
  yield once(cli("cp work:packages/1 ../copied"));
  yield elsewhere(
    "`purser run` of a command that prints a long log",
    `--name loud -- sh -c 'touch new; seq ${size.lines}'`,
  );
  yield cli("logs loud");
  yield elsewhere(
    "`purser run --agent`, for a long turn",
    `--name talk --agent scripted --max-steps ${size.calls} --prompt 'chatter ${size.calls}'`,
  );
  yield cli("transcript talk");
  for (const args of ["audit", "audit --json", "status", "doctor", "approvals", "runs", "automations", "events"])
    yield cli(args);
  yield cli("gate 1", "gh pr view 1 --json mergeStateStatus,reviews,statusCheckRollup,comments");
  yield cli("stack 2");
  yield cli("stack restack 2 --dry-run");
  yield cli("merge 1 --dry-run");

  const change = `connection=github.com&path=${REPOSITORY}&number=1`;
  for (const path of [
    ...["/sessions", "/sessions/work", "/sessions/work/standing", "/sessions/work/diff", "/sessions/work/requests"],
    ...["/sessions/loud/log", "/sessions/talk/events", "/changes", `/changes/story?${change}`],
    ...[`/changes/standing?${change}`, "/inbox", "/spending", "/audit"],
  ])
    yield { name: `API, \`GET ${path.split("?")[0]}\``, purser: () => api(path) };
  for (const [path, body] of Object.entries({
    "/gate": { ref: `https://github.com/${REPOSITORY}/pull/1`, cwd: user.home, env: {} },
    "/changes/refresh": { evenIfRecent: true },
  }))
    yield { name: `API, \`POST ${path}\``, purser: () => api(path, body) };

  const tab = await ownDashboard(await startBrowser(), user);
  const page = (path: string, last?: string) => ({
    name: `dashboard, \`${path}\``,
    purser: () => tab.open(path).then(() => last && tab.sees(last)),
    once: true,
  });
  for (const { path, nav } of PAGES) if (nav) yield page(path);
  yield page("/sessions/talk", "Reading file 1.");
  yield page("/sessions/work?tab=diff", "files changed");
  yield page("/sessions/work?tab=requests");
  yield page(`/changes/github.com/${REPOSITORY}/1`, "Ready");
  await tab.page.close();

  yield once(cli("stop work"));
  yield once(cli("apply work", "git -C ../other switch -q --detach main && git -C ../other merge -q --squash outside"));
  await host.run("git switch -q topic");
  yield cli("review --plan", "git diff main...");
  yield once(cli("backup ../backup"));
  // Its hard links make git read every file again, which would count against whatever came after it.
  yield once(cli("path work"));
  yield once(cli("diff work", undefined, ", after that"));
  yield once(cli("rm --force work", "git worktree remove --force ../other"));
  yield once(cli("merge 1 --yes --settle 0", `gh pr merge ${size.open} --merge`));
}

async function measure({ purser, peer, once }: Feature, served: unknown[]) {
  const contenders = {
    async purser() {
      const before = served.length;
      return { ms: await timed(purser), requests: served.length - before };
    },
    ...(peer && { peer: () => timed(peer.work) }),
  };
  const first = await inTurns(contenders, { rounds: 1, warmUps: 0 });
  const results = once || first.purser.ms > SLOW_MS ? first : await inTurns(contenders, { rounds: 3, warmUps: 0 });
  return { ...results.purser, peer: results.peer, peerName: peer?.name };
}

/** By feature, the small project's figures and then the large one's. */
const figures = new Map<string, Awaited<ReturnType<typeof measure>>[]>();

test.each(Object.entries(SIZES))("every feature, on a %s project", async (_name, size) => {
  const world = await worldOf(size);
  for await (const feature of featuresOf(size, world)) {
    // One that fails also fails the run, but does not cost the others' figures.
    const found = await measure(feature, world.served).catch(
      (error) => void expect.soft(error, feature.name).toBeUndefined(),
    );
    if (!found) continue;
    figures.set(feature.name, [...(figures.get(feature.name) ?? []), found]);
    console.error(`  ${feature.name}: ${written(found.ms, "ms")}`);
  }
  if (size !== SIZES.large) return;
  for (const [name, sizes] of figures) {
    const both = (key: string, unit: string) => `${sizes.map((each) => written(each[key], "")).join(" → ")} ${unit}`;
    const [{ peerName, requests }] = sizes;
    addRow(
      name,
      both("ms", "ms"),
      peerName ? `${peerName} ${both("peer", "ms")}` : "",
      requests ? `requests: ${both("requests", "")}`.trim() : "",
      "",
    );
  }
});
