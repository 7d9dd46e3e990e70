import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request } from "undici";
import { DAEMON_SOCKET } from "../../src/platform/local-socket.ts";
import { mapFew } from "../../src/workspace/files.ts";
import { git, reloadRefs } from "../../test/fakes/shared/git.ts";
import { outputOf } from "../../test/support/processes.ts";
import { projectOnGitHub, REPOSITORY } from "../support/github.ts";

export const SIZES = {
  small: { files: 200, commits: 50, changed: 10, open: 5, layers: 3, comments: 5, checks: 3, lines: 1000, calls: 20 },
  large: {
    ...{ files: 100_000, commits: 50_000, changed: 3000, open: 1000, layers: 20 },
    ...{ comments: 1000, checks: 500, lines: 1_000_000, calls: 10_000 },
  },
};

export type Size = typeof SIZES.small;

const HOUR_MS = 3_600_000;

const times = (count: number) => Array.from({ length: count }, (_, index) => index);
const pathOf = (index: number) => `packages/${index % 50}/${index % 2000}/file-${index}.ts`;

/** For `git fast-import`. Changes are numbered from 1: `topic`, the stack's layers, and then all the others. */
function history({ files, commits, changed, open, layers }: Size, start: string) {
  const data = (text: string) => `data ${text.length}\n${text}\n`;
  const file = (path: string, value: unknown) => `M 644 inline ${path}\n${data(`export const value = "${value}";\n`)}`;
  let clock = 1_700_000_000;
  const commit = (branch: string, edits: string[], from?: string) =>
    `commit refs/heads/${branch}\ncommitter developer <developer@example.com> ${clock++} +0000\n${data("Edit")}` +
    `${from ? `from ${from}\n` : ""}${edits.join("")}\n`;
  const point = (ref: string, branch: string) => `reset ${ref}\nfrom refs/heads/${branch}\n\n`;

  const stack = times(layers).map((at) => ({ head: `layer-${at}`, base: at ? `layer-${at - 1}` : "main" }));
  const others = times(open - layers - 1).map((at) => ({ head: `other-${at}`, base: "main" }));
  const changes = [{ head: "topic", base: "main" }, ...stack, ...others];
  const everything = times(files).map((at) => file(pathOf(at), at));
  const edited = times(changed).map((at) => file(pathOf(at), `topic ${at}`));
  const stream = [
    ...times(commits).map((at) => commit("main", [file("version.ts", at)], at ? undefined : start)),
    commit("main", everything),
    commit("topic", edited, "refs/heads/main"),
    ...stack.map(({ head, base }) => commit(head, [file(`${head}.ts`, head)], `refs/heads/${base}`)),
    commit("other", [file("other.ts", 1)], "refs/heads/main"),
    ...others.map(({ head }) => point(`refs/heads/${head}`, "other")),
    ...changes.map(({ head }, at) => point(`refs/pull/${at + 1}/head`, head)),
    // The stack's base has moved on, so there is something to restack.
    commit("main", [file("version.ts", "latest")]),
  ];
  return { changes, input: stream.join("") };
}

/** A project of this size on GitHub, its checkout, and beside it a small one for sessions that need no files. */
export async function worldOf(size: Size) {
  const project = await projectOnGitHub();
  const { github, user } = project;
  const repository = github.repository(REPOSITORY);
  const { changes, input } = history(size, github.tip(REPOSITORY));
  git(repository, ["fast-import", "--quiet"], { input });
  git(repository, ["pack-refs", "--all"]);
  reloadRefs(repository);

  const [topic] = changes.map((branches) =>
    github.addPullRequest(REPOSITORY, { ...branches, title: `Edit ${branches.head}`, author: "developer" }),
  );
  for (const at of times(size.checks))
    github.addCheckRun(REPOSITORY, topic.headSha, { name: `check ${at}`, conclusion: "success" });
  for (const at of times(size.comments)) github.addComment(topic, { author: "developer", body: `Note ${at}.` });
  github.addReview(topic, { author: "colleague", event: "APPROVE" });
  github.clock.advance(HOUR_MS);

  await outputOf(
    user.sh(`git config --global gc.auto 0 && mv project little && git clone -q '${repository.directory}' project &&
      git -C project remote set-url origin ${github.urls.web}/${REPOSITORY}.git`),
  );

  const agent = readFileSync(join(import.meta.dirname, "../../test/support/scripted-agent.cjs"), "utf8");
  user.write("agents/scripted-agent", `#!${process.execPath}\n${agent}`, 0o755);
  user.env.PATH = `${user.path("agents")}:${user.env.PATH}`;
  user.write(join(user.purserHome, "config.toml"), '[agents.scripted]\ncommand = ["scripted-agent"]\n');

  const dispatcher = new Agent({ connect: { socketPath: join(user.purserHome, DAEMON_SOCKET) } });
  /** A POST, if it has a body. It must succeed. */
  async function api(path: string, body?: object): Promise<string> {
    const sent = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const reply = await request(`http://localhost/api/v1${path}`, { dispatcher, ...sent });
    const text = await reply.body.text();
    if (reply.statusCode !== 200) throw new Error(`${path} was answered with ${reply.statusCode}: ${text}`);
    return text;
  }
  await mapFew(times(size.open), (at) => api("/changes/find", { ref: `${REPOSITORY}#${at + 1}` }));

  return { ...project, api };
}
