import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { classOfAddress, mayConnect } from "../../src/platform/addresses.ts";
import { ACTIONS, isRead } from "../../src/policy/actions.ts";
import { decideReach, decideRequest } from "../../src/policy/decide.ts";
import { parseHostRule, reachOf } from "../../src/policy/hosts.ts";
import { APP, actions, FORGE, grantOf, grants, inRepository, SEEDED } from "./builders.ts";

const outcomeOf = (decision) => decision.as ?? `${decision.outcome} ${decision.refusal.code}`;
const holding = (access) => ({ repositories: [{ ...APP, access }] });

describe("reach", () => {
  test.each([
    ["a read of a granted repository", {}, inRepository("fetch"), "account"],
    ["a read of another", {}, inRepository("fetch", "team/lib"), "stranger"],
    ["a write to another", {}, inRepository("comment", "team/lib"), "refuse repository-not-granted"],
    ["a write to one that is only read", holding("read"), inRepository("comment"), "refuse repository-read-only"],
    [
      "a comment on a parent's other change",
      holding("contribute"),
      inRepository("comment"),
      "refuse repository-read-only",
    ],
    [
      "a comment on its own change there",
      holding("contribute"),
      inRepository("comment", APP.path, { onOwnChange: true }),
      "account",
    ],
    ["a comment in read-only mode", { mode: "read-only" }, inRepository("comment"), "refuse mode"],
    ["a comment in review mode", { mode: "review" }, inRepository("comment"), "account"],
    ["a push in review mode", { mode: "review" }, inRepository("prepare-push"), "refuse mode"],
    ["a merge", {}, inRepository("merge"), "ask needs-approval"],
    ["a change of settings", { mode: "autonomous" }, inRepository("administer"), "refuse never-from-a-session"],
    ["a write to the account", {}, { name: "comment", resource: { kind: "account" } }, "refuse outside-grant"],
  ])("%s", (_what, grant, action, expected) => {
    expect(outcomeOf(decideReach(grantOf(grant), FORGE, action))).toBe(expected);
  });

  test("the same path on another connection is another repository", () => {
    expect(outcomeOf(decideReach(grantOf(), "other.test", inRepository("fetch")))).toBe("stranger");
  });

  test("promise 2: the credential goes only to granted repositories, and a stranger only reads", async () => {
    await fc.assert(
      fc.property(grants, actions, (grant, action) => {
        const decision = decideReach(grant, FORGE, action);
        const granted = grant.repositories.find(({ path }) => path === action.resource.path);
        if (decision.as === "stranger") expect(isRead(action)).toBe(true);
        if (decision.outcome === "refuse" || decision.as === "stranger") return;
        expect(granted !== undefined || (action.resource.kind === "account" && isRead(action))).toBe(true);
        if (!isRead(action)) expect([granted.access, grant.mode]).not.toEqual(expect.arrayContaining(["read"]));
        if (!isRead(action)) expect(grant.mode).not.toBe("read-only");
      }),
      SEEDED,
    );
  });

  test("only an ordinary action is ever allowed outright", async () => {
    await fc.assert(
      fc.property(grants, actions, (grant, action) => {
        const { outcome } = decideReach(grant, FORGE, action);
        const possible = { ordinary: ["allow", "refuse"], sensitive: ["ask", "refuse"], never: ["refuse"] };
        expect(possible[ACTIONS[action.name].standing]).toContain(outcome);
      }),
      SEEDED,
    );
  });

  test("a request that is let through goes wholly with the credential or wholly without", async () => {
    await fc.assert(
      fc.property(grants, fc.array(actions, { minLength: 1, maxLength: 3 }), fc.boolean(), (grant, all, offers) => {
        const decisions = decideRequest(grant, FORGE, all, offers);
        if (decisions.some(({ outcome }) => outcome === "refuse")) return;
        const strangers = decisions.filter(({ as }) => as === "stranger").length;
        expect(offers ? [0] : [0, all.length]).toContain(strangers);
      }),
      SEEDED,
    );
  });

  test("promise 9: every refusal says why, and what would allow it", async () => {
    await fc.assert(
      fc.property(grants, actions, (grant, action) => {
        const { refusal } = decideReach(grant, FORGE, action);
        if (refusal)
          expect([refusal.message, refusal.fix]).toEqual([
            expect.stringMatching(/\w.*\.$/),
            expect.stringMatching(/\w.*\.$/),
          ]);
        if (refusal?.flag) expect(refusal.fix).toContain(refusal.flag);
      }),
      SEEDED,
    );
  });
});

describe("hosts", () => {
  test.each([
    [" Docs.Example.COM. ", "docs.example.com"],
    ["https://example.com/", "example.com"],
    ["*.Example.com:8443", "*.example.com:8443"],
    ["bücher.example", "xn--bcher-kva.example"],
    ["0x7f.1:5432", "127.0.0.1:5432"],
    ["*", undefined],
    ["a.*.example.com", undefined],
    ["example.com/path", undefined],
    ["user@example.com", undefined],
    ["example.com:0", undefined],
    ["example.com:70000", undefined],
  ])("%j is read as %j", (typed, rule) => {
    expect(parseHostRule(typed)).toBe(rule);
  });

  test.each([
    ["example.com", "example.com", 443, "named"],
    ["example.com", "example.com", 80, "named"],
    ["example.com", "example.com", 22, undefined],
    ["example.com", "a.example.com", 443, undefined],
    ["example.com:8443", "example.com", 443, undefined],
    ["*.example.com", "a.b.example.com", 443, "public"],
    ["*.example.com", "example.com", 443, undefined],
    ["*.example.com", "notexample.com", 443, undefined],
  ])("promise 2: %s lets %s:%d be %s", (rule, host, port, reach) => {
    expect(reachOf([rule], { host, port })).toBe(reach);
  });

  test.each([
    ["93.184.215.14", "public"],
    ["2606:4700::1111", "public"],
    ["127.0.0.1", "private"],
    ["::1", "private"],
    ["10.1.2.3", "private"],
    ["100.64.0.1", "private"],
    ["::ffff:192.168.1.1", "private"],
    ["64:ff9b::a00:1", "private"],
    ["169.254.1.1", "forbidden"],
    ["::ffff:169.254.1.1", "forbidden"],
    ["fe80::1", "forbidden"],
    ["0.0.0.0", "forbidden"],
    ["nonsense", "forbidden"],
  ])("%s is %s", (address, expected) => {
    expect(classOfAddress(address)).toBe(expected);
  });

  test("a wildcard reaches no private address, and nothing reaches a link-local one", async () => {
    const byte = fc.nat(255);
    await fc.assert(
      fc.property(byte, byte, fc.constantFrom("", "::ffff:"), (a, b, wrapped) => {
        for (const start of ["10.0", "127.0", "172.20", "192.168"])
          expect(mayConnect(`${wrapped}${start}.${a}.${b}`, "public")).toBe(false);
        expect(mayConnect(`${wrapped}169.254.${a}.${b}`, "named")).toBe(false);
      }),
      { ...SEEDED, numRuns: 200 },
    );
  });
});
