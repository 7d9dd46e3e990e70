import { describe, expect, test } from "vitest";
import { LONGEST_REQUEST, route } from "./route.ts";

describe("the terms of a merge", () => {
  test.each([
    ["merge 12", { when: "now", method: null, into: null, deleteBranch: false, words: "merge 12" }],
    ["fix CI on #18 and merge it when green", { when: "green", words: "merge it when green" }],
    ["merge 12 if it's ready", { when: "now" }],
    ["merge 12 if CI passes", { when: "green" }],
    ["wait for CI then merge", { when: "green", words: "wait for CI merge" }],
    ["auto-merge #12", { when: "green" }],
    ["merge 12 and tell me when it's done", { when: "now" }],
    ["fix the tests if they fail, then merge", { when: "now" }],
    ["squash and merge 12", { method: "squash" }],
    ["squash 12 and merge it", { method: "squash" }],
    ["merge 12 (squash)", { method: "squash" }],
    ["rebase and merge 12", { method: "rebase" }],
    ["rebase 12 and merge it", { method: null }],
    ["merge 12 with a merge commit, not squash", { method: "merge" }],
    ["merge 12 but don't squash", { method: null }],
    ["merge 12 into release/2.1", { into: "release/2.1" }],
    ["land it on master", { into: "master" }],
    ["merge 12 into the default branch", { into: null }],
    ["merge 12 and delete the branch", { deleteBranch: true }],
    ["merge 12, don't delete the branch", { deleteBranch: false }],
  ])("%s", (request, terms) => {
    expect(route(request).merge).toMatchObject(terms);
  });
});

test.each([
  ["review 12, fix what you find, simplify it and merge", ["review", "fix", "simplify"]],
  ["rebase 12, fix CI, then merge", ["conflicts", "fix"]],
  ["merge 12 after fixing the tests", ["fix"]],
  ["merge 12 but review it first", ["review"]],
  ["merge 12 and resolve any conflicts", ["conflicts"]],
  ["security review 12 and fix it", ["security-review", "fix"]],
  ["don't review it, just merge", []],
  ["merge 12, then review 13", []],
])("the steps of: %s", (request, steps) => {
  expect(route(request).steps).toEqual(steps);
});

test.each([
  ["show the stack", "show", "read-only"],
  ["should I restack?", "show", "read-only"],
  ["merge the stack when I say so", "show", "read-only"],
  ["rebase my stack", "restack", "maintainer"],
  ["merge the stack", "merge", "maintainer"],
  ["restack and merge", "merge", "maintainer"],
])("the stack verb of: %s", (request, stack, mode) => {
  expect(route(request)).toMatchObject({ workflow: "stack", stack, mode, mayMerge: stack === "merge" });
  expect(route(request).restack).toBe(mode === "maintainer" && /restack|rebase/.test(request));
});

test.each([
  ["review 12", "review"],
  ["review 12 but don't post anything", "read-only"],
  ["any vulnerabilities in #12?", "read-only"],
  ["fix CI", "maintainer"],
  ["fix CI but don't push", "review"],
  ["fix #3 locally", "review"],
  ["fix the test on #3 that only passes locally", "maintainer"],
  ["fix CI but don't commit", "review"],
  ["fix issue 12 but don't open a PR", "review"],
  ["implement #12 without creating a pull request", "review"],
  ["fix issue 12 and merge it, but don't open a PR", "review"],
  ["fix issue 12 but don't create new files", "maintainer"],
  ["write a PRD for gift cards but don't publish it", "read-only"],
  ["break down #12 but don't create the issues", "read-only"],
  ["triage the new issues but don't post anything", "read-only"],
  ["fix CI but don't change the API", "maintainer"],
  ["fix CI, dry run", "read-only"],
  ["investigate issue 12, don't change anything", "read-only"],
  ["should I fix 12?", "read-only"],
  ["merge 12. Change of plan.", "read-only"],
])("the mode of: %s", (request, mode) => {
  expect(route(request).mode).toBe(mode);
});

test.each([
  ["fix the comments on #18", true],
  ["fix the comments on #18 but don't reply", false],
  ["fix #18 but don't reply to anyone", false],
  ["fix #18 without commenting", false],
  ["fix #18, but don't comment out the test", true],
])("whether it may reply, given: %s", (request, mayReply) => {
  expect(route(request)).toMatchObject({ mode: "maintainer", mayReply });
});

test.each([
  ["merge #12 and #13", /Which of #12, #13/],
  ["review #13 and merge #12", /Which of #12, #13/],
  ["merge the auth PR", /Which change/],
  ["review #12 and merge the auth PR", /Which change/],
  ["#11 is done so merge my PR", /Which change/],
  ["issue 12 is fixed, merge it", /Which change/],
  ["fix this: CI fails on #12", /Which change/],
  ["supersede #12", /which one replaces it/],
  ["I want to merge 12", /merge a change\?/],
  ["#12 has conflicts", /up to date with its base\?/],
])("it asks about: %s", (request, question) => {
  expect(route(request).question).toMatch(question);
});

test.each(["merge", "merge it", "review #12 and merge it", "fix pr 12 and merge #12", "fix #12", "don't merge 12"])(
  "it has no question about: %s",
  (request) => {
    expect(route(request).question).toBeNull();
  },
);

test.each([
  ["implement issue 3 as a draft PR", true],
  ["fix issue 3 and open a draft pull request", true],
  ["add a licence file as a draft PR", true],
  ["add a licence file in a new PR", false],
  ["implement issue 3, not as a draft", false],
  ["implement issue 3 and don't open a draft PR", false],
  ["add autosave for drafts", false],
])("whether the change is a draft, given: %s", (request, draft) => {
  expect(route(request)).toMatchObject({ workflow: "implement", draft });
});

test("a number in another clause is not what is merged", () => {
  expect(route("merge it and then review #13")).toMatchObject({ target: null, leftOut: ["review #13"] });
  expect(route("merge it and close #5")).toMatchObject({ target: null, leftOut: ["close #5"] });
  expect(route("merge it once #11 is green").mayMerge).toBe(false);
});

test("an order that the chosen workflow will not carry out is named as left out", () => {
  expect(route("close #3 in favour of #4 and merge #4").leftOut).toEqual(["close #3 in favour of #4"]);
  expect(route("review #3 and watch it").leftOut).toEqual(["watch it"]);
  expect(route("watch #3 and merge it when green").leftOut).toEqual([]);
});

test("a plain number after fix may turn out to be an issue", () => {
  expect(route("fix #12")).toMatchObject({ workflow: "fix", targetKind: null, alternatives: ["implement"] });
  expect(route("fix !12")).toMatchObject({ workflow: "fix", targetKind: "change", alternatives: [] });
});

test.each([
  ["merge 12 after I say so", '"after I say so" may take the merge back or put it off.'],
  ["should I merge 12?", '"should I merge 12" is not an order to merge.'],
  ["review 12\nmerge it", '"merge it" follows a colon, a quote or a line break, so it may be pasted text.'],
  ["merge main into 12", null],
])("why there is no authority in: %s", (request, withheld) => {
  expect(route(request)).toMatchObject({ mayMerge: false, merge: null, withheld });
});

test("an empty or huge request is refused", () => {
  expect(() => route(" \n")).toThrow("The request is empty.");
  expect(() => route("merge 12".padEnd(LONGEST_REQUEST + 1))).toThrow("the limit is 50000");
  expect(route("merge 12".padEnd(LONGEST_REQUEST)).mayMerge).toBe(true);
});

test.each([
  ["run the tests and merge #12", true, []],
  ["test it, then merge", true, []],
  ["run the migration and merge", false, ["run the migration"]],
  ["run the tests and merge the stack", true, []],
  ["merge the stack with merge commits", false, []],
])("whether validation comes before the merge in: %s", (request, validate, leftOut) => {
  expect(route(request)).toMatchObject({ merge: { validate }, leftOut });
});

test.each([
  ["triage but don't close anything", false],
  ["triage the backlog without closing issues", false],
  ["triage, and close the duplicates", true],
])("whether issues may be closed in: %s", (request, mayClose) => {
  expect(route(request)).toMatchObject({ workflow: "triage", mayClose });
});

test.each([
  ["review the background worker #412", "#412"],
  ["fix the failing checks on the dark theme toggle (#123)", "#123"],
  ["the border work is done. Rebase it, #123", "#123"],
  ["implement the settings page #45", "#45"],
  ["fix the comments on the new login page #45", "#45"],
  ["make the border #333", null],
  ["change the background of the header to #333", null],
  ["fix the total of order #4521", null],
  ["refund the order #4521", null],
])("a number beside a colour or a numbered thing in: %s", (request, target) => {
  expect(route(request).target).toBe(target);
});

test.each(["review item #45 and merge it", "fix the comments on step #45 and merge it", "review option #2"])(
  "a number that was taken for something else never leaves the current branch's change as the target: %s",
  (request) => {
    expect(route(request)).toMatchObject({ target: null, question: expect.stringContaining("Which change") });
  },
);
