import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Failure } from "../../src/platform/failure.ts";
import { decideRequest } from "../../src/policy/decide.ts";
import { editsIn } from "../../src/providers/gitlab/api/quick-actions.ts";
import { extractQuickActions } from "../fakes/gitlab/model/quick-actions.ts";
import { pushOf, session } from "./session-harness.ts";

describe("quick actions", () => {
  const REFUSED = "; refused: quick-action";

  test.each([
    ["/merge", `comment own, merge own${REFUSED}`],
    ["Fine.\r\n/ME\rRGE \r\n", `comment own, merge own${REFUSED}`],
    [" \n /ship", `comment own, merge own${REFUSED}`],
    ["```\n/unapprove\n```", `comment own, judge-change own${REFUSED}`],
    ["/submit_review approve", `comment own, judge-change own${REFUSED}`],
    ["/run_pipeline", `comment own, run-workflow own${REFUSED}`],
    ["/rebase", `comment own${REFUSED}`],
    ["/move acme/secret", `comment own${REFUSED}`],
    ["/not_invented_yet", `comment own${REFUSED}`],
    ['/label ~bug ~"needs docs" ~type::fix', "comment own, label own"],
    ["/label ~bug ~automerge", "comment own, label own, merge own"],
    ["/label ~42", `comment own, label own${REFUSED}`],
    ['/label ~"auto&#109;erge"', `comment own, label own${REFUSED}`],
    ["/label automerge", `comment own, label own${REFUSED}`],
    [
      "/assign @colleague\n/request_review @colleague\n/close",
      "comment own, assign own, request-review own, close-own own",
    ],
    ["/target_branch next", "comment own, retarget own"],
    ["/shrug /lgtm", "comment own, merge own"],
    ["bors r\r+", "comment own, merge own"],
    ["/usr/bin/env is missing, so `/close` it.\n  /tmp\n/shrug", "comment own"],
  ])("a comment of %j is %s", async (body, meaning) => {
    expect(await session().meaning("POST merge_requests/1/notes", { body })).toBe(meaning);
  });

  test.each(["/ready", "/draft", "/title Title", "/target_branch next"])(
    "%s could set off an auto-merge",
    async (body) => {
      expect(await session().meaning("POST merge_requests/5/notes", { body })).toMatch(/, merge own$/);
    },
  );

  test.each([
    ["POST merge_requests?source_branch=fix", "description"],
    ["PUT merge_requests/1", "description"],
    ["POST issues", "description"],
    ["PUT issues/2", "description"],
    ["POST issues/1/discussions", "body"],
    ["POST merge_requests/1/discussions/bot/notes", "body"],
    ["PUT merge_requests/1/notes/11", "body"],
  ])("%s cannot approve through its %s", async (line, field) => {
    expect(await session().meaning(line, { [field]: "Text\n/approve" })).toMatch(
      /judge-change.*; refused: quick-action$/,
    );
  });

  test("every command that the test GitLab would run is seen", async () => {
    const piece = fc.constantFrom(
      "/",
      "/merge",
      "/Close",
      "/label",
      "approve",
      "\n",
      "\n",
      "\r",
      " ",
      "\t",
      "```",
      "`",
      ">>>",
      "~a",
      "\u2028",
    );
    const seesAll = (pieces: string[]) => {
      const text = pieces.join("");
      expect(editsIn(text).slice(1).length).toBeGreaterThanOrEqual(extractQuickActions(text).commands.length);
    };
    await fc.assert(fc.property(fc.array(piece, { maxLength: 12 }), seesAll), { seed: 9, numRuns: 3000 });
  });
});

describe("push options", () => {
  const REFUSED = "; refused: push-option";
  const OPENS = ["merge_request.create", "merge_request.description=Text"];
  const push = async (project: string, branches: string[], options: string[], granted?: string[]) =>
    (await session(granted).meaning(`POST //git/${project}.git/git-receive-pack`, pushOf(branches, options))).replace(
      /^(push [^,;]+(, )?)+/,
      "",
    );

  test.each([
    ["new", OPENS, "open-change own"],
    ["new", ["mr.title=Title"], ""],
    ["new", ["merge_request.create"], REFUSED],
    ["new", [...OPENS, "mr.description= "], REFUSED],
    ["new", [...OPENS, "merge_request.label=automerge"], "open-change own, merge own"],
    ["new", [...OPENS, "mr.target_project=acme/secret"], REFUSED],
    [
      "new",
      ["mr.create", "mr.description=A\\n/approve"],
      "open-change own, judge-change, merge own; refused: quick-action",
    ],
    ["fix", ["mr.create", "mr.target=next", "mr.assign=colleague"], "assign own, retarget own"],
    ["fix", ["mr.description=A\\n/merge"], "merge own, edit-change own; refused: quick-action"],
    ["fix", ["merge_request.auto_merge"], `merge${REFUSED}`],
    ["fix", ["mr.merge_when_pipeline_succeeds=false"], `merge${REFUSED}`],
    ["fix", ["mr.title=A\nci.skip"], REFUSED],
    ["fix", [" ci.skip"], REFUSED],
    ["fix", ["merge_request.not_invented_yet"], REFUSED],
    ...[
      "ci.skip",
      "ci.no_pipeline",
      "ci.variable=SKIP=1",
      "integrations.skip_ci",
      "secret_push_protection.skip_all",
      "security_policy.bypass_reason=A",
    ].map((option) => ["fix", [option], `skip-checks${REFUSED}`]),
  ])("on %s, %j is %j", async (branch, options, meaning) => {
    expect(await push("acme/sub/app", [branch], options)).toBe(meaning);
  });

  test("a fork's options act on its parent", async () => {
    expect(await push("developer/app", ["new"], OPENS)).toBe("open-change own");
    expect(await push("developer/app", ["new"], [...OPENS, "mr.target_project=developer/app"])).toBe(
      "open-change @developer/app own",
    );
    expect(await push("developer/app", ["armed"], ["mr.title=Title"])).toBe("edit-change own, merge own");
    expect(await push("developer/app", ["new"], OPENS, ["developer/app"])).toBe(REFUSED);
  });

  test("a fork's options are judged on the parent's branch of the same name too", async () => {
    const { forge, meaning } = session();
    const open = (project: number) => `projects/${project}/merge_requests?state=opened&source_branch=new&per_page=100`;
    const pushWith = (option: string) =>
      meaning("POST //git/developer/app.git/git-receive-pack", pushOf(["new"], [option]));
    const colleagues = forge["projects/1/merge_requests/2"];
    forge[open(1)] = [{ ...colleagues, source_project_id: 1 }];
    expect(await pushWith("mr.target=next")).toMatch(/, retarget$/);
    expect(await pushWith("mr.remove_source_branch")).toMatch(/, edit-change, push update refs\/heads\/[^ ]+$/);

    // The fork's own merge request does not stop another from being opened, with a commit's message for its text.
    forge[open(1)] = [];
    forge[open(2)] = [{ ...colleagues, source_project_id: 2 }];
    expect(await pushWith("mr.create")).toMatch(/refused: push-option$/);
  });

  test("they are refused with several branches", async () => {
    expect(await push("acme/sub/app", ["new", "fix"], OPENS)).toBe(REFUSED);
  });
});

test("a read-only session is allowed no push, however its path and query are spelled", async () => {
  const repositories = [{ connection: "forge.test", path: "acme/sub/app", access: "write" }];
  const grant = { mode: "read-only", repositories, branches: [], namedBranches: [] };
  const { classify } = session();
  const line = fc.tuple(
    fc.constantFrom("POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
    fc.constantFrom("/git/", "/git/", "/git/", "/", "/%67it/", "/git/api/../", "/git/api/v4/projects/"),
    fc.constantFrom("acme/sub/app", "ACME/Sub/app", "acme%2Fsub%2Fapp", "acme/sub/%61pp", "1", "acme/sub/app/-"),
    fc.constantFrom(
      ".git",
      ".git",
      "",
      ".git.git",
      "%2Egit",
      ".wiki.git",
      ".git/info/refs",
      ".git/git-upload-pack",
      ".git/info/lfs",
    ),
    fc.constantFrom("/", "/", "/", "%2F", "//", "/./", "/;/", "?/"),
    fc.constantFrom(
      "git-receive-pack",
      "git-receive-pack",
      "git%2Dreceive-pack",
      "GIT-RECEIVE-PACK",
      "ssh-receive-pack",
    ),
    fc.constantFrom(
      "",
      "",
      "/",
      ".json",
      ";a",
      "%00",
      "/../git-upload-pack",
      "%3F/git-upload-pack",
      "/git-upload-pack",
    ),
    fc.constantFrom(
      "",
      "",
      "?",
      "?service=git-upload-pack",
      "?a=/git-upload-pack",
      "?service=git-upload-pack&service=git-receive-pack",
    ),
  );
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(line, async ([method, ...parts]) => {
      const meaning = await classify(`${method} /${parts.join("")}`, pushOf(["new"], [])).catch((error) => {
        if (!(error instanceof Failure)) throw error;
      });
      if (!meaning) return;
      seen.add(meaning.actions[0].name);

      const decisions = decideRequest(grant, "forge.test", meaning.actions, true);
      expect(decisions.map(({ outcome }) => outcome)).toContain("refuse");
    }),
    { seed: 9, numRuns: 6000 },
  );
  expect(seen).toContain("push");
});
