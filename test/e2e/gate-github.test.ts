import { beforeAll, expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { gate } from "../gate/cli.ts";
import { alterSnapshot, ORGANIZATION, seedChange } from "../gate/github.ts";
import type { Developer } from "../support/developer.ts";
import { withToken } from "../support/github-user.ts";

let github: Awaited<ReturnType<typeof startGitHub>>;
let user: Developer;

beforeAll(async () => {
  github = await startGitHub();
  github.addOrganization("acme", ORGANIZATION);
  user = await withToken(github);
});

const requiring = (context, more = {}) => ({ required_status_checks: [{ context, ...more }] });
const policy = (line) => ({ files: { "purser.toml": `[gate]\n${line}\n` } });
const onLine = { comments: [{ path: "widget.txt", line: 1, body: "Why?" }] };
const altered = (alter) => onTestFinished(alterSnapshot(github, alter));

/** `seed` sets the change up, and may return the change to judge in its place. */
function rule(name, expected, seed, { notes = undefined, ...options } = {}) {
  test(name, async () => {
    const change = seedChange(github, options);
    const other = seed(change);
    const verdict = await gate(user, [other?.type === "PullRequest" ? `${change.path}#${other.number}` : change.ref]);
    expect(verdict.outcome.join(" ")).toBe(expected);
    if (notes) expect(verdict.noted).toEqual(notes);
  });
}

rule("no CI, on an unprotected branch", "ready", () => {}, { notes: ["no-checks"] });
rule("a free plan, whose rules endpoint refuses", "ready", ({ run }) => run("build", "success"), {
  planHasRules: false,
  notes: [],
});
rule("linear history and other documented rules", "ready", ({ rule }) => {
  for (const type of ["required_linear_history", "deletion", "required_signatures"]) rule(type);
});
rule(
  "a caller who is no admin, and an approval that says LGTM",
  "ready",
  ({ protect, run, review }) => {
    protect({
      required_status_checks: { strict: true, contexts: ["build"] },
      required_pull_request_reviews: { required_approving_review_count: 1 },
    });
    run("build", "success");
    review("APPROVE", { body: "LGTM" });
  },
  { notes: [] },
);
rule("a merge queue", "ready", ({ path }) => github.requireMergeQueue(path));

rule("closed", "blocked not-open", ({ pull }) => github.setState(pull, pull.author, "CLOSED"));
rule("a draft", "blocked draft", ({ pull }) => Object.assign(pull, { isDraft: true }));
rule("conflicts", "blocked conflicts", ({ push }) => push("main", { "widget.txt": "two\n" }));
rule("behind, where nothing minds", "ready", ({ push }) => push("main", { other: "" }));
rule("behind under classic protection", "blocked behind-base", ({ push, protect }) => {
  protect({ required_status_checks: { strict: true, contexts: [] } });
  push("main", { other: "" });
});
rule("behind under a ruleset, whatever the merge state", "blocked behind-base", ({ push, rule }) => {
  rule("required_status_checks", { required_status_checks: [], strict_required_status_checks_policy: true });
  push("main", { other: "" });
  altered((pull) => void Object.assign(pull, { mergeStateStatus: "CLEAN" }));
});

rule("a ruleset applies where classic protection is absent", "blocked required-check-missing", ({ rule }) =>
  rule("required_status_checks", requiring("build")),
);
rule(
  "rulesets and classic protection add up",
  "blocked required-check-failed required-check-pending",
  ({ rule, protect, run }) => {
    rule("required_status_checks", requiring("build"));
    protect({ required_status_checks: { contexts: ["lint"] } });
    run("build", "timed_out");
    run("lint");
  },
);
rule("a required check from the wrong app", "blocked required-check-missing", ({ protect, run }) => {
  protect({ required_status_checks: { checks: [{ context: "build", app_id: 999_999 }] } });
  run("build", "success");
});
rule("a required check run and status from the right app", "ready", ({ path, rule, run }) => {
  const { app } = run("build", "success").checkSuite;
  Object.assign(github.addStatus(path, "topic", { context: "deploy", creator: app.bot }), { app });
  for (const name of ["build", "deploy"]) rule("required_status_checks", requiring(name, { integration_id: app.id }));
});
rule("a required check that fails on the trial merge", "blocked required-check-failed", ({ rule, run }) => {
  rule("required_status_checks", requiring("build"));
  run("build", "success");
  altered((pull) => {
    const rollup = structuredClone(pull.commits.nodes[0].commit.statusCheckRollup);
    rollup.contexts.nodes[0].conclusion = "FAILURE";
    pull.potentialMergeCommit.statusCheckRollup = rollup;
  });
});

const skipRequired = ({ rule, run }) => {
  rule("required_status_checks", requiring("build"));
  run("build", "skipped");
};
rule("a skipped required check is shown apart", "ready", skipRequired, {
  notes: ["checks-skipped", "required-check-skipped"],
});
rule("a setting makes it block", "blocked required-check-skipped", skipRequired, policy("block_skipped_checks = true"));

rule("a pending status", "blocked check-pending", ({ path }) => github.addStatus(path, "topic", { state: "pending" }));
rule("a workflow with no job yet", "blocked check-pending", ({ workflow }) => workflow("CI", []));
rule(
  "a check that fails on the base too",
  "ready",
  ({ run }) => ["main", "topic"].map((on) => run("build", "failure", { on })),
  { notes: ["check-fails-on-base"] },
);
rule("a workflow with no job yet, among more than a page of others", "blocked check-pending", (change) => {
  const { checkSuite } = change.workflow("CI", [{ name: "build", conclusion: "success" }]);
  const pad = () => {
    const { checkSuites } = checkSuite.repository;
    for (let count = 0; count < 100; count++)
      checkSuites.push({ ...checkSuite, nodeId: `CS_pad${checkSuites.length}`, workflowRun: undefined });
  };
  pad();
  change.workflow("Late", []);
  pad();
});
rule("more check suites than GitHub shows the runs of", "unknown unreadable", ({ run }) => {
  run("build", "success");
  altered((pull) => void Object.assign(pull.commits.nodes[0].commit.checkSuites, { totalCount: 1001 }));
});
rule("a cancelled run that a later one replaced", "ready", ({ workflow }) =>
  ["cancelled", "success"].map((conclusion) => workflow("CI", [{ name: "build", conclusion }])),
);
rule("a failure that a later run only skipped", "blocked check-failed", ({ workflow }) =>
  ["failure", "skipped"].map((conclusion) => workflow("CI", [{ name: "build", conclusion }])),
);
rule(
  "the base's policy ignores a check",
  "ready",
  ({ run }) => run("flaky", "failure"),
  policy('ignore_checks = ["flaky"]'),
);
rule("promise 7: the change's own policy does not", "blocked check-failed", ({ run }) => run("flaky", "failure"), {
  changes: policy('ignore_checks = ["flaky"]').files,
});
rule("the base has checks and the head none", "blocked checks-not-started", ({ run }) =>
  run("build", "success", { on: "main" }),
);
rule(
  "nor after five minutes",
  "ready",
  ({ run }) => {
    run("build", "success", { on: "main" });
    github.clock.advance(301_000);
  },
  { notes: ["no-checks"] },
);
rule("a block that only Purser's own status explains", "ready", ({ path, rule }) => {
  rule("required_status_checks", requiring("purser/gate"));
  github.addStatus(path, "topic", { context: "purser/gate", state: "failure" });
});

rule("an outsider's approval", "blocked approvals-missing", ({ rule, review }) => {
  rule("pull_request", { required_approving_review_count: 1 });
  review("APPROVE", { author: "stranger" });
});
rule("a stale approval", "blocked approvals-stale", ({ rule, review, push, pull }) => {
  const sha = pull.headSha;
  rule("pull_request", { required_approving_review_count: 1, dismiss_stale_reviews_on_push: true });
  push("topic", { more: "" });
  review("APPROVE", { sha });
});
rule(
  "a code owner",
  "blocked code-owner-review",
  ({ rule }) => rule("pull_request", { require_code_owner_review: true }),
  { files: { CODEOWNERS: "* @colleague\n" } },
);
rule("the last push, approved by its pusher", "blocked last-push-unapproved", ({ rule, review, push }) => {
  rule("pull_request", { require_last_push_approval: true });
  push("topic", { more: "" }, { author: "colleague" });
  review("APPROVE");
});
rule("changes requested", "blocked changes-requested", ({ review }) => review("REQUEST_CHANGES"));
rule("an unresolved thread", "blocked unresolved-thread", ({ review }) => review("COMMENT", onLine));
rule("a resolved thread", "ready", ({ review, pull }) => {
  review("COMMENT", onLine);
  github.resolveThread(pull.threads[0], "colleague");
});
rule("a maintainer's comment", "ready", ({ pull }) => github.addComment(pull, { author: "colleague", body: "Wait" }), {
  notes: ["maintainer-comment", "no-checks"],
});
rule("a stack's parent that has moved on", "blocked behind-parent open-parent", ({ push, open }) => {
  push("child", { child: "" }, { from: "topic" });
  push("topic", { more: "" });
  return open("child", "topic");
});
rule(
  "promise 7: a native stack answers to its trunk, not to a layer's policy",
  "blocked check-failed open-parent required-check-missing",
  ({ path, pull, push, open, run, rule }) => {
    rule("required_status_checks", requiring("build"));
    push("child", { child: "" }, { from: "topic" });
    const child = open("child", "topic");
    github.addStack(path, [pull, child]);
    run("flaky", "failure", { on: "child" });
    return child;
  },
  { changes: policy('ignore_checks = ["flaky"]').files },
);
rule(
  "a required Purser review, and a look-alike",
  "blocked purser-review-missing",
  ({ pull }) => {
    github.addComment(pull, {
      author: "developer",
      body: `Approved.\n\n<!-- purser-review-v1 7b7d ${"0".repeat(128)} -->`,
    });
  },
  policy("require_review = true"),
);

rule("promise 6: unreadable rules", "unknown unreadable", () =>
  github.fail("/rules/branches/", { status: 403, message: "Resource not accessible by integration" }),
);
rule("promise 6: an unlisted rule", "unknown unrecognised", ({ rule }) => rule("moon_phase"));
rule("promise 6: an unlisted merge state", "unknown unrecognised", () =>
  altered((pull) => void Object.assign(pull, { mergeStateStatus: "PONDERING" })),
);
rule("promise 6: a list cut short", "unknown unreadable", () =>
  altered((pull) => void Object.assign(pull.reviewThreads, { totalCount: 1 })),
);
rule("promise 6: a misspelt policy", "unknown policy-invalid", () => {}, policy("require_reviews = true"));
rule("a block that nothing explains", "unknown forge-blocks", ({ rule }) => rule("update"));
rule("mergeability that comes after a moment", "ready", ({ pull }) => Object.assign(pull, { unknownReads: 2 }));
rule("mergeability that does not come", "unknown mergeability-uncomputed", ({ pull }) =>
  Object.assign(pull, { unknownReads: 99 }),
);
rule("a head that keeps moving", "unknown head-moving", ({ push }) =>
  altered(() => void push("topic", { more: crypto.randomUUID() })),
);

test("a head that moves once is captured again", async () => {
  const { ref, run, push, pull } = seedChange(github);
  run("build", "success");
  const move = () => {
    push("topic", { more: "" });
    run("build", "failure");
  };
  alterSnapshot(github, move, { times: 1 });
  expect(await gate(user, [ref])).toMatchObject({ outcome: ["blocked", "check-failed"], head: pull.headSha });
});

test("a failing job is shown beside its passing namesake in another workflow", async () => {
  const { ref, workflow } = seedChange(github);
  const docs = workflow("Docs", [{ name: "build", conclusion: "failure" }]);
  workflow("CI", [{ name: "build", conclusion: "success" }]);
  expect(await gate(user, [ref])).toMatchObject({
    verdict: "blocked",
    reasons: [{ code: "check-failed", url: expect.stringContaining(docs.url) }],
    checks: [
      { name: "CI / build", state: "passed" },
      { name: "Docs / build", state: "failed" },
    ],
  });
});
