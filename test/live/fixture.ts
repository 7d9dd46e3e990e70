import { randomBytes } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ForgeClient } from "../../src/roles/provider.ts";
import { cleanUp } from "../support/clean-up.ts";
import { personAt } from "../support/person.ts";
import { run } from "../support/processes.ts";
import type { Binding } from "./binding.ts";
import { sweep } from "./sweep.ts";

/** Starts the name of every branch, label and issue that the suite makes. */
const MARK = "purser-live/";

/** Small pages try the forge's real paging without a hundred writes. */
const PAGE_SIZE = 3;
const PAGED = /(\/(?:comments|reviews|discussions|issues)\?(?:.*&)?(?:per_page|limit)=)\d+(?=&page=)/;

const NETWORK_VARIABLE = /^(?:(?:https?|no)_proxy|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|SSL_CERT_FILE)$/i;

/** A person with an empty home, who reaches the network as this process does and has none of its credentials. */
function newcomer() {
  const machine = mkdtempSync(join(tmpdir(), "purser-live-"));
  cleanUp(() => run(["sh", "-c", 'chmod -Rf u+rwX "$0"; rm -rf "$0"', machine]));
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name));
  return personAt(machine, "developer", Object.fromEntries(network));
}

function gentle(client: ForgeClient, gapMs = 0): ForgeClient {
  let turn = Promise.resolve();
  return async (call) => {
    if (call.method && !call.onlyReads) {
      turn = turn.then(() => setTimeout(gapMs));
      await turn;
    }
    return client({ ...call, url: call.url.replace(PAGED, `$1${PAGE_SIZE}`) });
  };
}

export type Fixture = Awaited<ReturnType<typeof openFixture>>;

/** The world of the contract suite, in one repository. It is swept now, for a run that was killed, and at the end. */
export async function openFixture(binding: Binding) {
  const { connection, provider, dialect, path, token, record } = binding;
  const client = gentle(binding.client, dialect.writeGapMs);
  const forge = provider.forge(client);
  const { login } = await provider.identify(client, { token }, path);

  const cloneUrl = forge.links.clone(path);
  const { host, pathname } = new URL(cloneUrl);
  const { authorization } = provider.credentialHeaders({ token, login }, { host, path: pathname });
  const signedIn = {
    ...{ GIT_CONFIG_COUNT: "2", GIT_CONFIG_KEY_0: "http.followRedirects", GIT_CONFIG_VALUE_0: "false" },
    ...{ GIT_CONFIG_KEY_1: `http.${cloneUrl}.extraHeader`, GIT_CONFIG_VALUE_1: `Authorization: ${authorization}` },
    GIT_TERMINAL_PROMPT: "0",
  };

  /** A newcomer with a clone in `project`, which keeps no credential. */
  async function withClone(...options: string[]) {
    const person = newcomer();
    await person.git(["clone", "-q", ...options, cloneUrl, "project"], { env: signedIn });
    return person;
  }

  const keeper = await withClone();
  const git = (...args: string[]) => keeper.git(args, { cwd: "project", env: signedIn });
  const start = await git("rev-parse", "HEAD");

  async function refs(): Promise<Record<string, string>> {
    const lines = (await git("ls-remote", "--heads", "--tags", "--refs", "origin")).split("\n");
    return Object.fromEntries(lines.map((line) => line.split("\t").reverse()));
  }

  const tidy = () => binding.confirm().then(() => sweep({ ...binding, client, forge, git, refs }, MARK));
  await tidy();
  cleanUp(tidy);

  return {
    ...{ connection, token, login, forge, withClone, refs },
    pageSize: PAGE_SIZE,
    pathOf: (name: string) => path.replace(/[^/]+$/, `purser-live-${name}`),
    fixture: {
      path,
      mergesBy: (method: string) => dialect.mergesBy?.(record, method),
      /** Under it is a branch `main`, so that nothing is ever merged into the default one. */
      async freshPrefix() {
        await binding.confirm();
        const prefix = `${MARK}${randomBytes(4).toString("hex")}/`;
        await git("push", "-q", "origin", `${start}:refs/heads/${prefix}main`);
        return prefix;
      },
    },
    async commit(_path: string, branch: string, file: string, from = branch) {
      await git("fetch", "-q", "origin", `refs/heads/${from}`);
      await git("checkout", "-q", "--detach", "FETCH_HEAD");
      await git("add", keeper.write(`project/${file}`, "one\n"));
      // The branch's name keeps two tests from making the same commit, and so sharing its statuses.
      await git("commit", "-qm", `Add ${file} to ${branch.replaceAll("#", "")}`);
      await git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return git("rev-parse", "HEAD");
    },
    tip: async (_path: string, branch: string) => (await refs())[`refs/heads/${branch}`],
    async readCommit(_path: string, commit: string) {
      await git("fetch", "-q", "--prune", "origin");
      const [parents, ...message] = (await git("log", "-1", "--format=%P%n%B", commit)).split("\n");
      return { parents: parents.split(" "), message: message.join("\n") };
    },
  };
}
