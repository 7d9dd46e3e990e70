import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { underAuthority } from "../../src/policy/authority.ts";
import { branchMatcher } from "../../src/policy/branches.ts";
import { decideWrite } from "../../src/policy/decide.ts";
import {
  APP,
  actions,
  FORGE,
  facts,
  factsOf,
  grantOf,
  grants,
  inRepository,
  push,
  pushes,
  SEEDED,
} from "./builders.ts";

const outcomeOf = ({ outcome, refusal, needs }) =>
  [outcome, needs?.join("+") ?? refusal?.code].filter(Boolean).join(" ");
const named = (...branches) => ({ branches, namedBranches: branches });
const toRef = (ref) => inRepository("push", APP.path, { update: { ref, change: "create" } });
const showing = (found) => ({ newTip: "b", findings: { ciFiles: [], dropped: [], gained: ["b"], ...found } });
const under = (head) => ({ created: ["fix"], changes: { armed: [], incoming: [{ number: 7, head }] } });

describe("the branch rule", () => {
  test.each([
    ["a new branch", {}, push("fix", "create"), {}, "allow"],
    ["a branch that it created", {}, push("fix"), { created: ["fix"] }, "allow"],
    ["deleting that branch", {}, push("fix", "delete"), { created: ["fix"] }, "allow"],
    ["someone else's branch", {}, push("fix"), {}, "ask push-other-branch"],
    ["deleting it", {}, push("fix", "delete"), {}, "ask push-other-branch"],
    ["a branch that --branch matches", { branches: ["fix/*"] }, push("fix/a"), {}, "allow"],
    ["the branch that it started on", {}, push("started"), {}, "allow"],
    ["the same, protected", {}, push("started"), { startStanding: "protected" }, "ask push-other-branch"],
    ["the same, perhaps protected", {}, push("started"), { startStanding: "unknown" }, "ask push-other-branch"],
    [
      "the same, heading another's change",
      {},
      push("started"),
      { startStanding: "heads-others-change" },
      "ask push-other-branch",
    ],
    ["the default branch", {}, push("main"), {}, "refuse default-branch"],
    [
      "the default branch, started on",
      { workbench: { ...APP, branch: "main" } },
      push("main"),
      {},
      "refuse default-branch",
    ],
    ["the default branch, by a glob", { branches: ["**"] }, push("main"), {}, "refuse default-branch"],
    ["the default branch in other letters", {}, push("MAIN", "create"), {}, "refuse default-branch"],
    ["the default branch, by name", named("main"), push("main"), {}, "allow"],
    [
      "any branch when the default is unknown",
      {},
      push("fix", "create"),
      { defaultBranch: undefined },
      "refuse default-branch-unknown",
    ],
    ["a tag", {}, toRef("refs/tags/v1"), {}, "ask tag"],
    ["notes", {}, toRef("refs/notes/commits"), {}, "refuse ref-not-a-branch"],
    ["a branch that could pass for another ref", {}, push("refs/heads/main", "create"), {}, "refuse ref-not-a-branch"],
    ["commits that were not inspected", {}, push("fix", "create", { newTip: "b" }), {}, "refuse not-inspected"],
    ["a push that names no ref", {}, inRepository("push"), {}, "refuse ref-unknown"],
    [
      "a public repository, holding a private one",
      {},
      push("fix", "create"),
      { couldPublishPrivate: true },
      "ask write-public",
    ],
    [
      "CI definitions, even on a named branch",
      named("main"),
      push("main", "update", showing({ ciFiles: ["ci.yml"] })),
      {},
      "ask change-ci",
    ],
    [
      "several sensitive things",
      {},
      push("fix", "update", showing({ dropped: ["a"] })),
      {},
      "ask push-other-branch+drop-commits",
    ],
    [
      "the head of an armed change",
      named("fix"),
      push("fix"),
      { changes: { armed: [{ number: 7 }], incoming: [] } },
      "refuse would-merge",
    ],
    ["a base, taking in a change's head", {}, push("fix", "update", showing({})), under("b"), "refuse would-merge"],
    ["a base, taking in other commits", {}, push("fix", "update", showing({})), under("c"), "allow"],
    [
      "a base, with too many commits to tell",
      {},
      push("fix", "update", showing({ gained: undefined })),
      under("c"),
      "refuse would-merge",
    ],
    ["a base that the user named", named("fix"), push("fix", "update", showing({})), under("b"), "allow"],
  ])("%s", (_what, grant, action, known, expected) => {
    expect(outcomeOf(decideWrite(grantOf(grant), FORGE, action, factsOf(known)))).toBe(expected);
  });

  test("a push that would merge names the change as its forge does, and the command by its number", () => {
    const changes = { armed: [{ number: 7, name: "!7" }], incoming: [] };
    const { refusal } = decideWrite(grantOf(named("fix")), FORGE, push("fix"), factsOf({ changes }));
    expect([refusal.message, refusal.fix]).toEqual([
      expect.stringMatching(/^!7 /),
      expect.stringMatching(/ merge 7\.$/),
    ]);
  });

  test("promise 5: nothing but its exact name opens the default branch", async () => {
    await fc.assert(
      fc.property(grants, pushes, facts, (grant, action, known) => {
        if (
          action.update.ref !== `refs/heads/${known.defaultBranch}` ||
          grant.namedBranches.includes(known.defaultBranch)
        )
          return;
        expect(decideWrite(grant, FORGE, action, known).outcome).toBe("refuse");
      }),
      SEEDED,
    );
  });

  test("promise 6: a fact that cannot be read never allows more", async () => {
    await fc.assert(
      fc.property(
        // Few pushes of any grant get as far as these facts.
        fc.oneof(grants, fc.constant(grantOf())),
        fc.oneof(pushes, fc.constantFrom(push("started"), push("fix"), push("main", "create"))),
        facts,
        fc.constantFrom({ defaultBranch: undefined }, { startStanding: "unknown" }, { created: [] }),
        (grant, action, known, lost) => {
          if (decideWrite(grant, FORGE, action, { ...known, ...lost }).outcome !== "allow") return;
          expect(decideWrite(grant, FORGE, action, known).outcome).toBe("allow");
        },
      ),
      SEEDED,
    );
  });

  test("promise 2: an allowed push is to a branch, in a writable repository, that the session has a claim on", async () => {
    await fc.assert(
      fc.property(grants, pushes, facts, (grant, action, known) => {
        if (decideWrite(grant, FORGE, action, known).outcome !== "allow") return;
        const branch = /^refs\/heads\/(.*)/.exec(action.update.ref)[1];
        expect(grant.repositories).toContainEqual({ connection: FORGE, path: action.resource.path, access: "write" });
        const claims = [
          action.update.change === "create",
          known.created.includes(branch),
          branchMatcher(grant.branches)(branch),
          branch === grant.workbench?.branch && action.resource.path === APP.path && known.startStanding === "free",
        ];
        expect(claims).toContain(true);
      }),
      SEEDED,
    );
  });

  test.each([
    ["fix/*", "fix/a", true],
    ["fix/*", "fix/a/b", false],
    ["fix/**", "fix/a/b", true],
    ["*", "fix/a", false],
    ["v1.*", "v1x2", false],
    ["a+(b)*", "a+(b)c", true],
    ["(a|main)*", "main", false],
    ["{a,main}*", "main", false],
    ["!fix*", "main", false],
  ])("--branch %s matches %s: %s", (glob, branch, matches) => {
    expect(branchMatcher([glob])(branch)).toBe(matches);
  });
});

describe("authority", () => {
  const ci = showing({ ciFiles: ["ci.yml"] });
  const autonomous = { mode: "autonomous", permitted: ["push-other-branch"] };

  test.each([
    ["off", {}, false, push("fix"), "allow"],
    ["off", {}, false, push("main"), "refuse default-branch"],
    ["sensitive", {}, true, push("fix"), "allow"],
    ["sensitive", {}, true, push("fix", "update", ci), "ask push-other-branch+change-ci"],
    ["sensitive", autonomous, false, push("fix"), "allow"],
    ["sensitive", autonomous, false, push("fix", "update", ci), "ask push-other-branch+change-ci"],
    ["sensitive", { ...autonomous, mode: "maintainer" }, false, push("fix"), "ask push-other-branch"],
    ["all", {}, false, inRepository("comment"), "ask comment"],
    ["all", {}, false, inRepository("fetch"), "allow"],
    ["all", autonomous, false, push("fix"), "ask push-other-branch"],
    ["all", {}, true, push("started"), "allow"],
  ])("%s, with grant %j and lease %s", (authority, changes, leased, action, expected) => {
    const grant = grantOf(changes);
    expect(
      outcomeOf(underAuthority(action, decideWrite(grant, FORGE, action, factsOf()), { authority, grant, leased })),
    ).toBe(expected);
  });

  test("no setting or lease lifts a refusal", async () => {
    await fc.assert(
      fc.property(
        grants,
        actions,
        facts,
        fc.constantFrom("off", "sensitive", "all"),
        fc.boolean(),
        (grant, action, known, authority, leased) => {
          const decision = decideWrite(grant, FORGE, action, known);
          if (decision.outcome === "refuse")
            expect(underAuthority(action, decision, { authority, grant, leased })).toBe(decision);
        },
      ),
      SEEDED,
    );
  });
});
