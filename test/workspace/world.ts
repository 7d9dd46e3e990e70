import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { finish } from "../../src/git/run.ts";
import { offlineJail } from "../../src/sandbox/offline-jail.ts";
import { applyWork, undoApply } from "../../src/workspace/apply.ts";
import { diffWork, summariseWork } from "../../src/workspace/changes.ts";
import { createWorkspace, forkWorkspace, removeWorkspace, workspaceMounts } from "../../src/workspace/create.ts";
import { exportWork, markApplied } from "../../src/workspace/export.ts";
import { manifestSchema } from "../../src/workspace/sending/manifest.ts";
import { packRepository } from "../../src/workspace/sending/pack.ts";
import { readParcel, writeParcel } from "../../src/workspace/sending/parcel.ts";
import { digestOf, surveySource } from "../../src/workspace/sending/survey.ts";
import { Uploads } from "../../src/workspace/sending/uploads.ts";
import { createWorkspaceFrom, sourceOfUpload } from "../../src/workspace/sending/workspace.ts";
import { inspectSource } from "../../src/workspace/source.ts";

const GITCONFIG = `[user]\nname = developer\nemail = developer@example.com
[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n`;

/** What a session's system-level git configuration provides. */
const SESSION_ENV = { GIT_CONFIG_PARAMETERS: "'filter.lfs.process=git-lfs filter-process'", GIT_EDITOR: "true" };

export const REPOSITORY = "git init -q; seq 1 20 >a; echo b >b; git add .; git commit -qm first";

/** A scratch home, and a project folder set up by `script`. */
export function world(script = REPOSITORY) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "purser-workspace-")));
  onTestFinished(() => removeWorkspace(top));
  const [home, project] = [join(top, "home"), join(top, "project")];
  for (const folder of [home, project]) mkdirSync(folder);
  writeFileSync(join(home, ".gitconfig"), GITCONFIG);
  const env = { PATH: process.env.PATH, HOME: home, PURSER_HOME: join(top, "purser"), GIT_CONFIG_NOSYSTEM: "1" };
  const host = (commands, cwd = project) =>
    execFileSync("sh", ["-ec", commands], { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  host(script);

  /** `from` is given for a workspace that is on another machine, and is where it was sent from. */
  function session(dir, source, from?) {
    const request = { name: "fix", source: from ?? source, env };
    async function exported(known = []) {
      if (!from) return exportWork(dir, source, offlineJail);
      const parcel = await writeParcel(await exportWork(dir, source, offlineJail, known));
      return readParcel(parcel, mkdtempSync(join(top, "session-")), new Error("cut short"));
    }
    return {
      dir,
      source,
      exported,
      async run(commands) {
        const cwd = join(source.root, source.subfolder);
        const mounts = workspaceMounts(dir, source);
        const exit = await finish(offlineJail({ command: ["sh", "-ec", commands], cwd, mounts, env: SESSION_ENV }));
        if (!exit.ok) throw new Error(`${commands}: ${exit.stderr} ${exit.stdout}`);
        return exit.stdout.toString().trimEnd();
      },
      summary: (signal) => summariseWork(dir, source, offlineJail, signal),
      diff: (options) => text(diffWork(dir, source, offlineJail, options)),
      async apply(options = {}) {
        const work = options.exported ?? (await exported());
        const report = await applyWork({ ...request, ...options, exported: work });
        await markApplied(dir, work);
        return report;
      },
      undo: () => undoApply(request),
      async fork() {
        const child = mkdtempSync(join(top, "session-"));
        await forkWorkspace(dir, child, source, offlineJail);
        return session(child, source);
      },
    };
  }

  return {
    top,
    home,
    project,
    env,
    host,
    /** The project's refs, HEAD, index and files, for showing that they are as they were. */
    fingerprint: () =>
      host(`git for-each-ref; cat "$(git rev-parse --git-dir)/HEAD"; git ls-files --stage; git stash list
        find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort`),
    /** As a client and a server do it between them. `tamper` may change the manifest on its way. */
    async send(folder = ".", { owner = "member", jail = offlineJail, tamper = (_manifest) => {} } = {}) {
      const source = await inspectSource(join(project, folder), env);
      const [scratch, dir] = [0, 1].map(() => mkdtempSync(join(top, "session-")));
      const uploads = new Uploads(join(top, "session-server"), jail);
      const surveyed = await surveySource(source, scratch, env);
      const { id, known } = await uploads.begin(
        owner,
        surveyed.map(({ described }) => described.store),
      );
      const packed = await Promise.all(
        surveyed.map((each, at) => packRepository(each, known[at], join(scratch, `${at}`))),
      );
      const parts = packed.flatMap(({ parts }) => parts).filter(({ bytes }) => bytes > 0);
      await uploads.write({ owner, id }, 0, Buffer.concat(parts.map(({ file }) => readFileSync(file))));
      const { subfolder, identity } = source;
      const repositories = packed.map(({ repository }) => repository);
      const manifest = { name: "project", project: digestOf(project), subfolder, identity, repositories };
      tamper(manifest);
      await uploads.finish({ owner, id }, manifestSchema.parse(JSON.parse(JSON.stringify(manifest))));
      const unpacked = await uploads.read({ owner, id });
      await createWorkspaceFrom(dir, unpacked, env, jail);
      await uploads.remove({ owner, id });
      return { ...session(dir, sourceOfUpload(id, unpacked.manifest), source), manifest };
    },
    async start(folder = ".", parent = top) {
      const source = JSON.parse(JSON.stringify(await inspectSource(join(project, folder), env)));
      const dir = mkdtempSync(join(parent, "session-"));
      onTestFinished(() => removeWorkspace(dir));
      await createWorkspace(dir, source, env, offlineJail);
      return session(dir, source);
    },
  };
}

export function failure(code) {
  return { problem: { code } };
}
