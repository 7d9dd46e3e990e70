import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { materialDifferences } from "../../src/gate/compare.ts";
import { judge } from "../../src/gate/judge.ts";
import { forgeAt } from "../contracts/forge.ts";
import { startGitLab } from "../fakes/gitlab/serve.ts";
import { json } from "../fakes/shared/reply.ts";
import { gate } from "../gate/cli.ts";
import { seedChange } from "../gitlab/seed.ts";
import { developer } from "../support/developer.ts";
import { signIn } from "../support/open-session.ts";

const HOUR_MS = 60 * 60_000;

let gitlab: Awaited<ReturnType<typeof startGitLab>>;
let token: string;

beforeAll(async () => {
  gitlab = await startGitLab();
  token = gitlab.addToken("developer");
});

const evidenceOf = (on) => forgeAt("gitlab", gitlab.host, token).evidence(on);
const verdictOn = async (on, unattended = false) => judge(await evidenceOf(on), { unattended });
const outcomeOf = ({ verdict, reasons }) => [verdict, ...new Set(reasons.map(({ code }) => code))].join(" ");

/** `seed` sets the change up. `more` is what else the verdict must hold. */
function rule(name, expected, seed, { project = {}, ...more } = {}) {
  test(name, async () => {
    const change = seedChange(gitlab, { project });
    seed(change);
    const verdict = await verdictOn(change.on);
    expect(outcomeOf(verdict)).toBe(expected);
    expect(verdict).toMatchObject(more);
  });
}

const MUST_SUCCEED = { project: { settings: { only_allow_merge_if_pipeline_succeeds: true } } };
const paid = (...approvalRules) => ({ project: { tier: "premium", approvalRules } });
const saying = (words) => [{ message: expect.stringContaining(words) }];
const failing = (match, status = 500) => onTestFinished(gitlab.fail(match, { status, times: 99 }));

describe("detailed_merge_status", () => {
  const status = (mergeStatus) => (change) => Object.assign(change.request, { mergeStatus });

  rule("mergeable", "ready", () => {}, { notes: [{ code: "no-checks" }] });
  rule("a draft", "blocked draft", ({ request }) => Object.assign(request, { title: "Draft: Early" }));
  rule("a conflict", "blocked conflicts", ({ push }) => push("main", { "widget.txt": "two\n" }));
  rule("a conflict behind another obstacle", "blocked conflicts draft", ({ push, request }) => {
    push("main", { "widget.txt": "two\n" });
    request.title = "Draft: Early";
  });
  rule("behind, where nothing minds", "ready", ({ push }) => push("main", { other: "" }));
  rule("behind, where only a fast-forward will do", "blocked behind-base", ({ push }) => push("main", { other: "" }), {
    project: { settings: { merge_method: "ff" } },
  });
  rule("an obstacle that only GitLab sees", "unknown forge-blocks", status("jira_association_missing"), {
    reasons: saying("must name a Jira issue"),
  });
  rule("an obstacle from a later version", "unknown forge-blocks", status("moon_not_full"), {
    reasons: saying("(moon_not_full)"),
  });
  rule("a push that the merge request has not caught up with", "unknown mergeability-uncomputed", (change) => {
    change.run({ build: "success" });
    change.project.lagging = true;
    change.push("topic", { later: "" });
  });

  test.each(["unchecked", "checking", "preparing", "approvals_syncing"])(
    "%s is waited out, and approvals are read again after it",
    async (mergeStatus) => {
      const { on, request, project } = seedChange(gitlab, { ...paid({ name: "Two eyes", required: 1 }), mergeStatus });
      gitlab.approve(request, "colleague");
      let looks = 0;
      const finish = (_request, proceed) => {
        if (++looks === 2) Object.assign(request, { mergeStatus: undefined, approvals: [] });
        return proceed();
      };
      onTestFinished(gitlab.intercept(`${encodeURIComponent(project.path)}/merge_requests/1?`, finish));
      const { mergeState, reviews } = await evidenceOf(on);
      expect([mergeState, reviews.items]).toEqual(["blocked", []]);
    },
  );
});

describe("pipelines", () => {
  rule("passing jobs", "ready", ({ run }) => run({ build: "success", test: "success" }), {
    satisfied: expect.arrayContaining(["2 checks passed"]),
  });
  rule("a running job", "blocked check-pending", ({ run }) => run({ build: "success", test: "running" }));
  rule(
    "a failed job that passes on the base",
    "blocked check-failed",
    ({ run }) => {
      run({ test: "success" }, { ref: "main" });
      run({ test: "failed" });
    },
    { checks: [{ name: "test", origin: "fix-in-change" }] },
  );
  rule("a failed job that passed when it was retried", "ready", ({ run }) =>
    gitlab.addJob(run({ test: "failed" }), { name: "test" }),
  );
  rule("a failed pipeline that was run again", "ready", ({ run }) =>
    ["failed", "success"].map((status) => run({ test: status })),
  );
  rule(
    "jobs that are allowed to fail or to wait",
    "ready",
    ({ run }) =>
      run({ lint: { status: "failed", allow_failure: true }, deploy: { status: "manual", allow_failure: true } }),
    {
      checks: [
        { name: "deploy", state: "skipped" },
        { name: "failed, as allowed / lint", state: "skipped" },
      ],
    },
  );
  rule("a manual job that holds the pipeline", "blocked check-pending", ({ run }) => run({ release: "manual" }));
  rule("a status from a later version", "unknown unrecognised", ({ run }) => run({ build: "hibernating" }));
  rule("a pipeline that failed before it had jobs", "blocked check-failed", ({ run }) => run({}, { status: "failed" }));
  rule("a failure in the branch's pipeline, beside the merge request's", "blocked check-failed", ({ run, runOn }) => {
    run({ build: "failed" });
    runOn("head", { build: "success" });
  });
  rule("a pipeline that must succeed, and has", "ready", ({ run }) => run({ build: "success" }), MUST_SUCCEED);
  rule("a pipeline that must succeed, and is absent", "blocked required-check-missing", () => {}, MUST_SUCCEED);
  rule("a pipeline that must succeed, and was skipped", "unknown forge-blocks", ({ run }) => run({}), MUST_SUCCEED);
  rule("CI switched off", "ready", () => {}, { project: { settings: { builds_access_level: "disabled" } } });
  rule("statuses that cannot be read", "unknown unreadable", ({ request }) => failing(`${request.sha}/statuses`, 403));

  rule("merged results that pass", "ready", ({ runOn }) => runOn("merge", { build: "success" }), MUST_SUCCEED);
  rule("merged results that fail, though the head passes", "blocked check-failed", ({ run, runOn }) => {
    run({ build: "success" });
    runOn("merge", { build: "failed" });
  });
  rule("a train's pipeline that failed", "blocked check-failed", ({ runOn }) => {
    runOn("merge", { build: "success" });
    runOn("train", { build: "failed" });
  });

  test("a fork's pipeline is read where it ran", async () => {
    const { path } = seedChange(gitlab);
    const fork = gitlab.fork(path, "colleague", { members: { developer: "reporter" } });
    gitlab.commit(fork, { branch: "idea", files: { idea: "" } });
    const { iid } = gitlab.addMergeRequest(path, { source: "idea", sourceProject: fork, author: "colleague" });
    gitlab.addPipeline(fork, "idea", { jobs: [{ name: "build", status: "failed" }] });
    expect((await verdictOn({ path, number: iid })).checks).toMatchObject([
      { name: "build", state: "failed", url: expect.stringContaining(`/${fork.path}/-/jobs/`) },
    ]);
  });
});

describe("when the only pipeline belongs to an older head", () => {
  const older = {
    "a branch's": ({ run }) => run({ build: "success" }),
    "a merge request's": ({ runOn }) => runOn("head", { build: "success" }),
    "merged results": ({ runOn }) => runOn("merge", { build: "success" }),
    "a train's": ({ runOn }) => runOn("train", { build: "success" }),
  };
  for (const [kind, start] of Object.entries(older)) {
    rule(`${kind} does not count, however long ago the push was`, "blocked check-pending", (change) => {
      start(change);
      gitlab.clock.advance(HOUR_MS);
      change.push("topic", { later: "" });
      gitlab.clock.advance(HOUR_MS);
    });
  }
  rule("a quick status from outside does not stand in for it", "blocked check-pending", ({ run, push, path }) => {
    run({ build: "success" });
    push("topic", { later: "" });
    gitlab.addStatus(path, "topic", { name: "licence" });
  });

  rule("nor does GitLab's leaving it out of the merge request", "blocked check-pending", ({ run, push }) => {
    run({ build: "success" });
    push("topic", { later: "" });
    const omit = async (_request, proceed) => json(200, { ...JSON.parse((await proceed()).body), head_pipeline: null });
    onTestFinished(gitlab.intercept("/merge_requests/1?", omit));
  });

  test("the gate waits, and no merge or auto-merge is sent until this head's pipeline has passed", async () => {
    const { path, run, push, request } = seedChange(gitlab);
    const user = developer();
    await signIn(user, gitlab.host, token, []);
    user.write(`${user.purserHome}/config.toml`, "settle_seconds = 0\n");
    const url = `${gitlab.urls.web}/${path}/-/merge_requests/1`;
    const writes = () => gitlab.requests.filter(({ method }) => method !== "GET");
    run({ build: "success" });
    const head = push("topic", { later: "" });

    expect((await gate(user, [url])).reasons).toMatchObject([{ code: "check-pending", waitsFor: "forge" }]);
    expect(await user.purser(["merge", url, "--yes"])).toMatchObject({ code: 1 });
    expect(writes()).toEqual([]);

    run({ build: "success" });
    expect(await user.purser(["merge", url, "--yes"])).toMatchObject({ code: 0 });
    expect(writes().map(({ body }) => body)).toEqual([
      { sha: head, squash: false, should_remove_source_branch: false },
    ]);
    expect(request.state).toBe("merged");
  });
});

describe("Purser's own status", () => {
  const passing = { build: "success" };
  test.each([
    ["a branch's pipeline that passes", "ready", ({ run }) => run(passing)],
    ["merged results that pass", "ready", ({ runOn }) => runOn("merge", passing)],
    [
      "a job that fails",
      "blocked check-failed required-check-failed",
      ({ runOn }) => runOn("head", { build: "failed" }),
    ],
    ["a bad CI file", "blocked required-check-failed", ({ run }) => run({}, { yamlErrors: "No such stage" })],
  ])("joins %s, and alters no verdict", async (_what, expected, seed) => {
    const change = seedChange(gitlab, MUST_SUCCEED);
    seed(change);
    const forge = forgeAt("gitlab", gitlab.host, token);
    for (const state of ["pending", "pending", "failed", "passed"]) {
      await forge.setStatus(await forge.change(change.on), { name: "purser/gate", state, description: state });
      expect(outcomeOf(await verdictOn(change.on)), state).toBe(expected);
    }
    expect(change.project.pipelines).toHaveLength(1);
  });

  rule(
    "is not the pipeline that must succeed",
    "blocked required-check-missing",
    ({ path }) => gitlab.addStatus(path, "topic", { name: "purser/gate" }),
    MUST_SUCCEED,
  );
});

describe("approvals", () => {
  const approvedBy =
    (...logins) =>
    ({ request }) =>
      logins.map((login) => gitlab.approve(request, login));
  const OWNERS = { name: "*.txt", type: "code_owner", required: 1, approvers: ["owner"] };

  for (const tier of ["community", "free"]) {
    const project = { tier, approvalRules: [{ name: "Left from a trial", required: 2 }] };
    rule(`none is needed on the ${tier} tier`, "ready", () => {}, { project });
    rule(
      `a colleague's is shown on the ${tier} tier, and the author's own is not`,
      "ready",
      approvedBy("colleague", "developer"),
      {
        project,
        satisfied: expect.arrayContaining(["Approved by colleague"]),
      },
    );
    rule(
      `an objection blocks on the ${tier} tier, where GitLab would merge`,
      "blocked changes-requested",
      ({ request }) => gitlab.requestChanges(request, "colleague"),
      { project },
    );
  }
  rule("too few for a rule", "blocked approvals-missing", approvedBy("colleague"), {
    ...paid({ name: "All", required: 2 }),
    reasons: saying("1 of the 2"),
  });
  rule("one person who meets two rules", "ready", approvedBy("owner"), paid({ name: "All", required: 1 }, OWNERS));
  rule(
    "someone whom the rule does not name",
    "blocked approvals-missing",
    approvedBy("colleague"),
    paid({ name: "Security", required: 1, approvers: ["owner"] }),
  );
  rule("no code owner", "blocked code-owner-review", approvedBy("colleague"), paid(OWNERS));
  rule(
    "an objection that was followed by an approval",
    "ready",
    ({ request }) => {
      gitlab.requestChanges(request, "colleague");
      gitlab.approve(request, "colleague");
    },
    paid({ name: "All", required: 1 }),
  );
  for (const [resetsApprovals, expected] of [
    [true, "blocked approvals-missing"],
    [false, "ready"],
  ]) {
    rule(
      `a push, where approvals are ${resetsApprovals ? "reset" : "kept"}`,
      expected,
      ({ request, push }) => {
        gitlab.approve(request, "colleague");
        push("topic", { later: "" });
      },
      { project: { ...paid({ name: "All", required: 1 }).project, resetsApprovals } },
    );
  }
  rule("approvals that cannot be read", "unknown unreadable", () => failing("/approvals"));
  rule(
    "rules that cannot be read",
    "unknown unreadable",
    (change) => {
      approvedBy("colleague")(change);
      failing("/approval_state");
    },
    paid({ name: "All", required: 1 }),
  );
});

describe("discussions", () => {
  const onLine = (request) =>
    gitlab.addLineNote(request, { path: "widget.txt", line: 1, author: "colleague", body: "Why?" });

  rule("an open thread on a line", "blocked unresolved-thread", ({ request }) => onLine(request));
  rule("a resolved one", "ready", ({ request }) => gitlab.resolve(onLine(request).discussion, "colleague"));
  rule("an open thread on the overview", "blocked unresolved-thread", ({ request }) =>
    gitlab.addNote(request, { body: "Hm.", thread: true }),
  );
  rule(
    "only a comment by someone who may write is a maintainer's",
    "ready",
    ({ path, request }) => {
      gitlab.addMember(path, "project_7_bot_1f");
      for (const author of ["colleague", "reader", "stranger", "project_7_bot_1f"])
        gitlab.addNote(request, { author, body: "Hm." });
    },
    { notes: [{ code: "maintainer-comment", message: expect.stringMatching(/^colleague/) }, { code: "no-checks" }] },
  );

  test("waiting for CI alters nothing that a person approved", async () => {
    const { on, request, run } = seedChange(gitlab, {
      project: { ...MUST_SUCCEED.project, ...paid({ name: "All", required: 1 }).project },
    });
    gitlab.approve(request, "colleague");
    const before = await evidenceOf(on);
    run({ build: "success" });
    expect(materialDifferences(before, await evidenceOf(on))).toEqual([]);
  });
});

test("the policy is the base branch's, and a change that is stacked waits for its parent", async () => {
  const { path, push, run } = seedChange(gitlab, { files: { "purser.toml": '[gate]\nignore_checks = ["flaky"]\n' } });
  run({ flaky: "failed" });
  expect(outcomeOf(await verdictOn({ path, number: 1 }))).toBe("blocked check-failed");
  gitlab.commit(path, { branch: "upper", from: "topic", files: { upper: "" } });
  gitlab.addMergeRequest(path, { source: "upper", target: "topic" });
  run({ flaky: "failed" }, { ref: "upper" });
  expect((await verdictOn({ path, number: 2 })).reasons).toMatchObject(saying("stacked on !1"));
  push("topic", { more: "" });
  expect(outcomeOf(await verdictOn({ path, number: 2 }))).toBe("blocked behind-parent open-parent");
});

test.each([
  ["a passing pipeline", ({ run }) => run({ build: "success" })],
  ["failed merged results, which are compared with the base", ({ runOn }) => runOn("merge", { build: "failed" })],
  [
    "a status from outside, and auto-merge",
    ({ path, request }) => {
      gitlab.addStatus(path, "topic", { name: "build", status: "running" });
      gitlab.armAutoMerge(request);
    },
  ],
])("a verdict with approval rules, comments and %s takes 3 round trips", async (_what, seed) => {
  const change = seedChange(gitlab, paid({ name: "All", required: 1 }));
  gitlab.approve(change.request, "colleague");
  gitlab.addNote(change.request, { author: "colleague", body: "Nice." });
  seed(change);

  // A request is one trip further than the furthest that had been answered when it was sent.
  let answered = 0;
  const counting = (client) => async (call) => {
    const trip = answered + 1;
    const reply = await client(call);
    answered = Math.max(answered, trip);
    return reply;
  };
  const { steady } = await forgeAt("gitlab", gitlab.host, token, { through: counting }).evidence(change.on);
  expect([steady, answered]).toEqual([true, 3]);
});
