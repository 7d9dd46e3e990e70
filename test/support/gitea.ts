import { randomBytes, randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { cleanUp } from "./clean-up.ts";
import { forwardTo, serve } from "./front.ts";
import { madeOnce } from "./made-once.ts";
import { requirePeer } from "./peers.ts";
import { freePort, outputOf, run, start } from "./processes.ts";

export interface GiteaUser {
  login: string;
  /** Has every scope. */
  token: string;
}

export const PASSWORD = "a password for tests";

function settings(host: string, port: number, folder: string): string {
  return `
WORK_PATH = ${folder}
[server]
ROOT_URL = https://${host}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
LFS_JWT_SECRET = ${randomBytes(32).toString("base64url")}
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[queue]
; The default kind polls, as seldom as every two seconds.
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
}

/** Writes the settings into `folder`, and gives the way to run Gitea there. */
function giteaIn(folder: string, host: string, port: number) {
  writeFileSync(join(folder, "app.ini"), settings(host, port, folder));
  const gitea = [requirePeer("gitea"), "--config", join(folder, "app.ini"), "--work-path", folder];
  // Each push starts Gitea again for every hook, and those are over before they need to collect garbage.
  const env = { PATH: process.env.PATH, HOME: folder, GOGC: "off", GOMEMLIMIT: "400MiB" };
  return { gitea, options: { cwd: folder, env } };
}

async function makeDatabase(folder: string): Promise<void> {
  const { gitea, options } = giteaIn(folder, "unused.test", 3000);
  await outputOf(run([...gitea, "migrate"], options));
  const admin = ["--admin", "--username", "operator", "--password", PASSWORD, "--email", "operator@example.com"];
  await outputOf(run([...gitea, "admin", "user", "create", ...admin, "--must-change-password=false"], options));
}

async function startServer(host: string): Promise<number> {
  const folder = mkdtempSync("/tmp/gitea-");
  cpSync(join(await madeOnce("gitea", makeDatabase), "data"), join(folder, "data"), { recursive: true });
  const port = await freePort();
  const { gitea, options } = giteaIn(folder, host, port);
  const server = start([...gitea, "web"], options);
  cleanUp(() => server.child.kill("SIGKILL"));
  const answers = async () => {
    const reply = await fetch(`http://127.0.0.1:${port}/api/v1/version`).catch(() => undefined);
    expect(reply?.status, server.output.stdout + server.output.stderr).toBe(200);
  };
  await vi.waitFor(answers, { timeout: 45_000, interval: 50 });
  return port;
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

/**
 * A real Gitea behind the front. The helpers go round the front, so `requests` holds only what the test's clients
 * sent. A `repository` is `owner/name`.
 */
export async function startGitea(host = "gitea.test") {
  const port = await startServer(host);
  const forward = forwardTo(port);
  let trap: { matches(request: IncomingMessage): boolean; spring(): void } | undefined;
  const site = await serve(host, (request, response) => {
    if (!trap?.matches(request)) return forward(request, response);
    const { spring } = trap;
    trap = undefined;
    const onward = { host: "127.0.0.1", port, method: request.method, path: request.url, headers: request.headers };
    return request.pipe(
      http.request(onward, (reply) => {
        reply.resume();
        spring();
        response.destroy();
      }),
    );
  });

  /** Calls the API as the administrator or as `login`, and throws unless it succeeds. */
  async function api(method: string, path: string, body?: object, login = "operator") {
    const reply = await fetch(`http://127.0.0.1:${port}/api/v1${path}`, {
      method,
      headers: { authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`Gitea answered ${method} ${path} with ${reply.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  async function createToken(login: string, scopes = ["all"]): Promise<string> {
    return (await api("POST", `/users/${login}/tokens`, { name: randomUUID(), scopes }, login)).sha1;
  }

  /** For what only the web pages can do, such as resolving a thread or replying in one. */
  async function submitForm(login: string, route: string, fields: Record<string, string>): Promise<void> {
    const cookies = new Map<string, string>();
    const browse = async (page: string, form?: Record<string, string>) => {
      const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
      const body = form && new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") ?? "" });
      const request = { method: body ? "POST" : "GET", body, headers, redirect: "manual" } as const;
      const reply = await fetch(`http://127.0.0.1:${port}/${page}`, request);
      if (reply.status >= 400) throw new Error(`Gitea answered ${page} with ${reply.status}`);
      for (const cookie of reply.headers.getSetCookie()) {
        const [name = "", value = ""] = cookie.split(/[=;]/);
        cookies.set(name, value);
      }
    };
    await browse("user/login", { user_name: login, password: PASSWORD });
    await browse("user/settings");
    await browse(route, fields);
  }

  /** The clone URL, with the user's token in it if one is given. */
  function cloneUrl(repository: string, user?: GiteaUser): string {
    return `https://${user ? `${user.login}:${user.token}@` : ""}${host}/${repository}.git`;
  }

  return {
    ...site,
    api,
    createToken,
    /** Lets Gitea act on the next such request, then calls `spring` and cuts the connection in place of answering. */
    onceServed(matches: (request: IncomingMessage) => boolean, spring: () => void) {
      trap = { matches, spring };
    },
    cloneUrl,
    async createUser(login: string): Promise<GiteaUser> {
      const account = { username: login, email: `${login}@example.com`, password: PASSWORD };
      await api("POST", "/admin/users", { ...account, must_change_password: false });
      return { login, token: await createToken(login) };
    },
    /** Private, with a README on `main`, unless `options` (Gitea's own) say otherwise. Returns the clone URL. */
    async createRepository(repository: string, options: object = {}): Promise<string> {
      const [owner, name] = repository.split("/");
      const defaults = { name, private: true, auto_init: true, readme: "Default", default_branch: "main" };
      await api("POST", `/admin/users/${owner}/repos`, { ...defaults, ...options });
      return cloneUrl(repository);
    },
    addCollaborator: (repository: string, login: string, permission: "read" | "write" | "admin" = "write") =>
      api("PUT", `/repos/${repository}/collaborators/${login}`, { permission }),
    protectBranch: (repository: string, pattern: string, options: object = {}) =>
      api("POST", `/repos/${repository}/branch_protections`, { rule_name: pattern, ...options }),
    /** Commits a new file on `main`, or on a new branch off it. */
    addFile: (repository: string, path: string, text: string, newBranch?: string) =>
      api("POST", `/repos/${repository}/contents/${path}`, {
        content: Buffer.from(text).toString("base64"),
        new_branch: newBranch,
      }),
    createPullRequest: (repository: string, author: string, head: string, options: object = {}) =>
      api("POST", `/repos/${repository}/pulls`, { title: `Merge ${head}`, head, base: "main", ...options }, author),
    submitForm,
    /** `comment` is the id of the thread's first. */
    resolveThread: (repository: string, comment: string, login: string) =>
      submitForm(login, `${repository}/issues/resolve_conversation`, {
        origin: "timeline",
        action: "Resolve",
        comment_id: comment,
      }),
    /** Every ref's commit by its full name, read from git and so never behind a push. */
    async refs(repository: string): Promise<Record<string, string>> {
      const refs: { ref: string; object: { sha: string } }[] = await api("GET", `/repos/${repository}/git/refs`);
      return Object.fromEntries(refs.map(({ ref, object }) => [ref, object.sha]));
    },
  };
}
