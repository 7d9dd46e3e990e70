import { segmentsOf } from "../../src/egress/request.ts";
import { packet } from "../../src/git/pkt-line.ts";
import { Failure } from "../../src/platform/failure.ts";
import { createGitLabProvider } from "../../src/providers/gitlab/index.ts";
import { requestOf, SHA, spell } from "../rest/harness.ts";

const API = "https://forge.test/git/api/v4/";

const [developer, colleague, bot] = ["developer", "colleague", "project_1_bot_5f3a"].map((username, id) => ({
  id,
  username,
}));
const issue = (iid, author, more = {}) => ({ iid, author, title: "Title", labels: [], ...more });
const change = (iid, author, source_branch, source_project_id, more = {}) =>
  issue(iid, author, {
    source_branch,
    source_project_id,
    target_branch: "main",
    draft: false,
    merge_when_pipeline_succeeds: false,
    ...more,
  });
const thread = (...authors) => ({ notes: authors.map((author) => ({ author })) });
const openFrom = (branch) => `merge_requests?state=opened&source_branch=${branch}&per_page=100`;

/**
 * What lookups find. In acme/sub/app, !1 is the developer's, !2 a colleague's from a fork that is not granted, and !5 the
 * developer's draft from their fork, with auto-merge set. #1 is a colleague's, and #2 the developer's and confidential.
 */
function answers() {
  const app = { id: 1, path_with_namespace: "Acme/Sub/App", default_branch: "main", ci_config_path: "ci/main.yml" };
  const armed = change(5, developer, "armed", 2, {
    draft: true,
    title: "Draft: Title",
    merge_when_pipeline_succeeds: true,
  });
  const within = {
    "merge_requests/1": change(1, developer, "fix", 1),
    "merge_requests/2": change(2, colleague, "theirs", 9, { labels: ["automerge"] }),
    "merge_requests/5": armed,
    "issues/1": issue(1, colleague),
    "issues/2": issue(2, developer, { confidential: true }),
    "merge_requests/1/notes/11": { author: developer },
    "merge_requests/1/notes/12": { author: colleague },
    "merge_requests/1/discussions/bot": thread(bot),
    "merge_requests/1/discussions/answered": {
      notes: [...thread(bot, developer).notes, { author: colleague, system: true }],
    },
    "merge_requests/1/discussions/person": thread(bot, colleague, developer),
    "repository/commits/main": { id: SHA },
    [`repository/commits/${SHA}`]: { id: SHA },
    [openFrom("fix")]: [change(1, developer, "fix", 1), change(3, colleague, "fix", 9)],
    [openFrom("armed")]: [armed],
    [openFrom("new")]: [],
  };
  const fork = { id: 2, path_with_namespace: "developer/app", default_branch: "main", forked_from_project: app };
  return {
    ...Object.fromEntries(Object.entries(within).map(([route, answer]) => [`projects/1/${route}`, answer])),
    ...{ "projects/acme%2Fsub%2Fapp": app, "projects/developer%2Fapp": fork, "projects/1": app, "projects/2": fork },
    ...{ [`projects/2/${openFrom("new")}`]: [], [`projects/2/${openFrom("armed")}`]: [] },
  };
}

/** `line` is `METHOD route`, below acme/sub/app's API. With a leading `/` it is below the API, and with `//` the host. */
function expand(line: string): string {
  const [method, route] = line.split(/ (.*)/s);
  if (route.startsWith("//")) return `${method} ${route.slice(1)}`;
  return `${method} /git/api/v4${route.startsWith("/") ? "" : "/projects/acme%2Fsub%2Fapp/"}${route}`;
}

/** A push that creates each branch. */
export function pushOf(branches: string[], options: string[]): string {
  const commands = branches.map(
    (name, index) => `${"0".repeat(40)} ${SHA} refs/heads/${name}${index ? "" : "\0report-status push-options"}`,
  );
  return `${commands.map(packet).join("")}0000${options.map(packet).join("")}0000`;
}

/** A session on a GitLab under `/git` that holds acme/sub/app and its fork developer/app. */
export function session(granted = ["acme/sub/app", "developer/app"]) {
  const provider = createGitLabProvider({ id: "forge.test", provider: "gitlab", basePath: "/git" });
  const forge = answers();
  const lookups: string[] = [];
  const context = {
    login: "Developer",
    repositories: granted.map((path) => ({ connection: "forge.test", path, access: "write" })),
    async client({ url }) {
      lookups.push(url.slice(API.length));
      const answer = forge[url.slice(API.length)];
      const body = typeof answer === "string" ? answer : JSON.stringify(answer ?? {});
      return { status: answer ? 200 : 404, headers: {}, body: Buffer.from(body) };
    },
  };
  async function classify(line: string, body?, headers?) {
    const [request] = requestOf(expand(line), body, headers);
    const bodyStart = async (limit, parse) => parse(await request.body(limit));
    return provider.classify({ ...request, segments: segmentsOf(request.path), bodyStart }, context);
  }
  return {
    forge,
    context,
    lookups,
    classify,
    /** The actions in words, and the code of any refusal. */
    async meaning(line: string, body?, headers?): Promise<string> {
      try {
        const { actions, unsupported } = await classify(line, body, headers);
        const words = actions.map((action) => spell(action).replace(/ @acme\/sub\/app(?= |$)/, "")).join(", ");
        return unsupported ? `${words}; refused: ${unsupported.code}` : words;
      } catch (error) {
        if (error instanceof Failure) return `refused: ${error.problem.code}`;
        throw error;
      }
    },
    /** What the session receives when the forge answers `line` with `reply`. */
    async received(line: string, reply: unknown) {
      const { rewriteReply = (body) => body } = await classify(line);
      return JSON.parse(await rewriteReply(Buffer.from(JSON.stringify(reply))));
    },
  };
}
