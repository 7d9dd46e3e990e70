import { describe, expect, test } from "vitest";
import { auditOf } from "../support/github-user.ts";
import { connect } from "../support/mcp.ts";
import { mergingOnGitHub, REPOSITORY, startMergingGitea } from "../support/merging.ts";
import { peer } from "../support/peers.ts";

describe("on GitHub", () => {
  test("an agent learns why a change is blocked, briefly, and waits for its checks in one call", async () => {
    const { github, user, open, pull, check } = await mergingOnGitHub();
    const change = open("topic", { state: "pending" });
    const { call } = await connect(user);
    expect(await call("wait_for_checks", { change, seconds: 1 })).toMatchObject({ verdict: "blocked", timedOut: true });
    expect(await call("wait_for_checks", { change }, { onprogress: () => check("topic", "success") })).toMatchObject({
      verdict: "ready",
      timedOut: false,
    });

    const log = `${"ok\n".repeat(20_000)}AssertionError: expected 2 to be 3\n${"ok\n".repeat(20_000)}`;
    github.addWorkflowRun(REPOSITORY, {
      branch: "topic",
      jobs: [{ name: "test", conclusion: "failure", steps: [{ name: "Test", log }] }],
    });
    const checks = await call("failing_checks", { change });
    expect(checks).toMatchObject({
      failing: [{ name: "CI / test", log: expect.stringContaining("expected 2 to be 3") }],
    });
    expect(JSON.stringify(checks).length).toBeLessThan(2000);
    expect(
      github.requests.filter(({ host, headers }) => !host.endsWith("github.com") && headers.authorization),
    ).toEqual([]);
    expect(await call("rerun_check", { change, name: "CI / test" })).toMatchObject({ failed: false });
    expect(await call("failing_checks", { change })).toMatchObject({ failing: [], pending: 1 });

    github.addReview(pull(1), {
      author: "colleague",
      event: "REQUEST_CHANGES",
      body: "Not yet.",
      comments: [{ path: "topic.txt", line: 1, body: "Why?" }],
    });
    expect(await call("feedback", { change })).toMatchObject({
      changesRequested: [{ author: "colleague", text: "Not yet." }],
      threads: [{ file: "topic.txt", line: 1, comments: [{ author: "colleague", text: "Why?" }] }],
    });
    expect((await call("gate", { change })).reasons.map(({ code }) => code)).toContain("changes-requested");
  });

  test("promise 4: a tool's write meets the same policy as gh's, and a repeated call makes one effect", async () => {
    const { github, user, open, pull, commentsOn, approve, writes, openIssue } = await mergingOnGitHub();
    github.addRepository("developer/vault");
    const change = open("topic", { state: "failure" });
    const issue = openIssue();
    github.addReview(pull(1), {
      author: "colleague",
      event: "COMMENT",
      comments: [{ path: "topic.txt", line: 1, body: "Why?" }],
    });
    const { call, names } = await connect(user);
    const [{ id: thread }] = (await call("feedback", { change })).threads;

    const refused = [
      await call("comment", { change, text: "bors r+" }),
      await call("open_issue", { repository: "developer/vault", title: "Hello", text: "Hello" }),
      await call("feedback", { change: "developer/vault#1" }),
      await call("merge", { change }),
    ];
    expect(refused.map(({ code }) => code)).toEqual([
      "not-ready",
      "repository-not-granted",
      "repository-not-granted",
      "not-ready",
    ]);
    const reply = { change, thread, text: "Because." };
    expect(await call("reply_to_thread", reply)).toMatchObject({ failed: true, code: "needs-approval" });
    const { id } = await approve();
    expect(await call("close_issue", { issue })).toMatchObject({ failed: true, code: "needs-approval" });
    expect(await call("assign", { issue, names: ["Copilot"] })).toMatchObject({
      ...{ code: "needs-approval", message: expect.stringContaining("workflow") },
    });
    expect([writes(), names.filter((name) => /^(approve|deny)/.test(name))]).toEqual([[], []]);

    expect(await call("wait_for_approval", { id })).toMatchObject({ state: "approved" });
    expect(await call("reply_to_thread", reply)).toMatchObject({ failed: false });
    github.dropReply(/^POST .*\/comments$/);
    const results = await Promise.all([1, 2, 3].map(() => call("comment", { change, text: "Fixed, @acme/everyone." })));
    expect(new Set(results.map(({ url }) => url))).toEqual(new Set([expect.stringContaining("issuecomment")]));
    expect(commentsOn(change)).toEqual([expect.stringMatching(/^Fixed, @\u2060acme/)]);
    const allowed = (await auditOf(user)).filter(
      ({ decision, session, action }) => session && decision === "allow" && action !== "approve",
    );
    expect(allowed.map(({ action }) => action)).toEqual(["reply-to-person", "comment"]);
  });

  test("outside a session, a tool still cannot approve the merge that it asks for", async () => {
    const { user, open, approve, stateOf, writes } = await mergingOnGitHub();
    const change = open("topic");
    const { call } = await connect(user, ["mcp"]);
    expect(await call("merge", { change, confirmed: true })).toMatchObject({ failed: true, code: "needs-approval" });
    expect(writes()).toEqual([]);
    await approve();
    expect([await call("merge", { change }), stateOf(change)]).toMatchObject([{ outcome: "merged" }, "merged"]);
  });

  test("a read-only session's tools write nothing", async () => {
    const { user, open, writes } = await mergingOnGitHub();
    const { call } = await connect(user, ["run", "--mode", "read-only", "--", "purser", "mcp"]);
    expect([await call("comment", { change: open("topic"), text: "Hello" }), writes()]).toMatchObject([
      { code: "mode" },
      [],
    ]);
  });
});

test.skipIf(!peer("gitea"))(
  "on Gitea, the tools open, label, review and close, and say what the forge cannot do",
  async () => {
    const { user, open, openIssue, api, addPerson, baseOf, stateOfIssue } = await (await startMergingGitea())();
    const [lower, issue] = [await open("lower", { state: "failure" }), await openIssue()];
    await api("POST", "/labels", { name: "bug", color: "#ff0000" });
    await api("POST", "/contents/upper.txt", { content: "", branch: "lower", new_branch: "upper" });
    await api("POST", `/pulls/${lower}/reviews`, {
      event: "COMMENT",
      comments: [{ path: "lower.txt", new_position: 1, body: "Why?" }],
    });
    await addPerson("colleague");
    const { call } = await connect(user);

    const opening = { branch: "upper", base: "lower", title: "Upper", text: "More." };
    const { url } = await call("open_change", opening);
    expect(await call("open_change", opening)).toMatchObject({ url, already: true });
    for (const [name, input] of [
      ["label", { change: url, names: ["bug"] }],
      ["request_review", { change: url, names: ["colleague"] }],
      ["retarget", { change: url, base: "main" }],
      ["review", { change: lower, text: "It reads well." }],
      ["open_issue", { title: "Later", text: "One more thing." }],
      ["edit", { change: url, text: "Still more." }],
      ["set_draft", { change: url, draft: true }],
      ["set_draft", { change: url, draft: false }],
      ["remove_labels", { change: url, names: ["bug"] }],
      ["close_change", { change: url }],
      ["label", { issue, names: ["needs info"] }],
      ["assign", { issue, names: ["colleague"] }],
      ["edit", { issue, title: "A small fault" }],
      ["comment", { issue, text: "Seen." }],
      ["close_issue", { issue }],
    ]) {
      expect(await call(name, input), name).toMatchObject({
        failed: false,
        url: expect.stringContaining("gitea.test"),
      });
    }
    expect([await baseOf(url.split("/").at(-1)), await stateOfIssue(issue)]).toEqual(["main", "closed"]);

    expect(await api("GET", `/pulls/${url.split("/").at(-1)}`)).toMatchObject({
      ...{ title: "Upper", body: "Still more.", labels: [], state: "closed" },
    });
    expect(await api("GET", `/issues/${issue}`)).toMatchObject({
      ...{ title: "A small fault", comments: 1, labels: [{ name: "needs info" }], assignees: [{ login: "colleague" }] },
    });

    const [{ id: thread }] = (await call("feedback", { change: lower })).threads;
    expect(await call("resolve_thread", { change: lower, thread })).toMatchObject({
      failed: true,
      message: "This forge cannot resolve a thread.",
    });
    expect(await call("failing_checks", { change: lower })).toMatchObject({ failing: [{ name: "build" }] });
  },
);
