import { Failure } from "../../src/platform/failure.ts";
import { RepositoryNames } from "../../src/providers/rest/repository-names.ts";

export const SHA = "a".repeat(40);
export const developer = { login: "developer", type: "User" };
export const colleague = { login: "colleague", type: "User" };
export const bot = { login: "linter[bot]", type: "Bot" };

/** `line` is such as `GET /repos/acme/app?x=1`. A body that is a string is sent as it stands. */
export function requestOf(line: string, body?: unknown, headers = {}, prefix = "") {
  const [method, target] = line.split(" ");
  const [path, query] = target.split(/\?(.*)/s);
  const bytes = body === undefined ? undefined : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
  const segments = path.split("/").filter(Boolean).map(decodeURIComponent);
  const request = {
    method,
    host: "forge.test",
    path: prefix + path,
    segments,
    query: new URLSearchParams(query),
    headers: { ...(bytes && { "content-type": "application/json" }), ...headers },
    hasBody: bytes !== undefined,
    async body(limit: number) {
      if (bytes.length > limit) throw new Failure({ code: "too-large", message: `Over ${limit} bytes.`, fix: "" });
      return bytes;
    },
  };
  return [request, segments] as const;
}

/** One action in words, such as `push update refs/heads/fix` or `read @developer/fork`. acme/app goes unsaid. */
export function spell({ name, resource, update, onOwnChange }): string {
  const place = resource.kind === "repository" ? resource.path : resource.kind;
  const words = [name, update?.change, update?.ref, place !== "acme/app" && `@${place}`, onOwnChange && "own"];
  return words.filter(Boolean).join(" ");
}

const issue = (user, more = {}) => ({ user, title: "Title", body: "Text", state: "open", labels: [], ...more });
const change = (ref, id, more = {}) => ({ draft: false, base: { ref: "main" }, head: { ref, repo: { id } }, ...more });

/**
 * What lookups find. In acme/app, #1 is the developer's change, #2 a colleague's from a fork that is not granted, #3 the
 * developer's issue, #4 a colleague's, and #5 the developer's draft with auto-merge armed.
 */
function answers() {
  const app = { id: 1, full_name: "Acme/App", default_branch: "main" };
  const within = {
    "issues/1": issue(developer, { pull_request: {} }),
    "issues/2": issue(colleague, { pull_request: {}, labels: [{ name: "automerge" }] }),
    "issues/3": issue(developer, { pull_request: null }),
    "issues/4": issue(colleague),
    "issues/5": issue(developer, { pull_request: {} }),
    "pulls/1": change("fix", 1),
    "pulls/2": change("theirs", 9),
    "pulls/5": change("armed", 2, { draft: true, auto_merge: {} }),
    "issues/1/timeline?limit=50": [{ id: 1, type: "pull_scheduled_merge" }],
    "issues/1/timeline?limit=50&page=2": [{ id: 2, type: "pull_cancel_scheduled_merge" }],
    "issues/1/timeline?limit=50&page=3": [],
    "issues/5/timeline?limit=50": [
      { id: 3, type: "pull_scheduled_merge" },
      { id: 4, type: "comment" },
    ],
    "issues/5/timeline?limit=50&page=2": [],
    "issues/comments/11": { user: developer, issue_url: "https://forge.test/acme/app/issues/1" },
    "issues/comments/12": { user: colleague, issue_url: "https://forge.test/acme/app/issues/4" },
    "pulls/1/reviews/21": { user: developer, state: "PENDING" },
    "pulls/2/reviews/22": { user: developer, state: "APPROVED" },
    "pulls/1/reviews/23": { user: colleague, state: "COMMENTED" },
    "pulls/1/comments?per_page=100&page=1": [
      { id: 31, user: bot },
      { id: 32, user: colleague },
      { id: 33, user: bot },
      { id: 34, user: colleague, in_reply_to_id: 33 },
    ],
    "labels/41": { name: "bug" },
    "commits?sha=main&limit=1&stat=false&files=false": [{ sha: SHA }],
    [`commits?sha=${SHA}&limit=1&stat=false&files=false`]: [{ sha: SHA }],
    "commits?sha=&limit=1&stat=false&files=false": [{ sha: SHA }],
  };
  return {
    ...Object.fromEntries(Object.entries(within).map(([route, answer]) => [`repos/acme/app/${route}`, answer])),
    "repos/acme/app": app,
    "repos/developer/fork": { id: 2, full_name: "developer/fork", default_branch: "main", parent: app },
    "repos/colleague/app": { id: 3, full_name: "colleague/app", default_branch: "main" },
    "orgs/acme/labels/42": { name: "automerge" },
    graphql: { data: { repository: { pullRequest: { isInMergeQueue: false } } } },
  };
}

/**
 * A session that holds acme/app, its fork developer/fork, and the unrelated colleague/app. In `forge`, a string is a
 * redirect and a number a status.
 */
export function sessionOn(create, apiUrl: string, granted = ["acme/app", "developer/fork", "colleague/app"]) {
  const forge: Record<string, unknown> = answers();
  const lookups: string[] = [];
  const clock = { now: 0 };
  const names = new RepositoryNames(apiUrl, () => clock.now);
  const classifier = create(apiUrl, names);
  const context = {
    login: "Developer",
    repositories: granted.map((path) => ({ connection: "forge.test", path, access: "write" })),
    async client({ url }) {
      const route = url.slice(apiUrl.length + 1);
      lookups.push(route);
      const answer = forge[route] ?? 404;
      const status = typeof answer === "number" ? answer : typeof answer === "string" ? 301 : 200;
      const headers = status === 301 ? { location: new URL(answer, `${apiUrl}/`).href } : {};
      return { status, headers, body: Buffer.from(JSON.stringify(answer)) };
    },
  };
  const prefix = new URL(apiUrl).pathname.replace(/\/$/, "");
  const classify = (line, body?, headers?) => classifier(...requestOf(line, body, headers, prefix), context);

  return {
    forge,
    lookups,
    clock,
    names,
    context,
    classify,
    /** The actions in words, or the code of the refusal. */
    async meaning(line, body?, headers?): Promise<string> {
      try {
        return (await classify(line, body, headers)).actions.map(spell).join(", ");
      } catch (error) {
        if (error instanceof Failure) return `refused: ${error.problem.code}`;
        throw error;
      }
    },
    /** What the session receives when the forge answers `line` with `reply`. */
    async received(line, reply, { body, headers } = {}): Promise<string> {
      const bytes = Buffer.from(typeof reply === "string" ? reply : JSON.stringify(reply));
      const { rewriteReply } = await classify(line, body, headers);
      return String(rewriteReply ? await rewriteReply(bytes, { sealUrl: () => "https://forge.test/sealed" }) : bytes);
    },
  };
}

/** The published `routes`, such as `PUT /repos/{owner}/{repo}/pulls/{index}/merge`, that no table holds. */
export async function unclassifiedAmong(session: ReturnType<typeof sessionOn>, routes: string[]): Promise<string[]> {
  const found = [];
  for (const route of routes) {
    const line = route
      .replace(/\/repos\/\{\w+\}\/\{\w+\}/, "/repos/acme/app")
      .replace("{diffType}", "diff")
      .replace(/\{[^}]+\}/g, "1");
    if ((await session.meaning(line)) === "refused: unclassified") found.push(route);
  }
  return found;
}
