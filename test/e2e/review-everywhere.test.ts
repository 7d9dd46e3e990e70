import { expect, test } from "vitest";
import { serveActor } from "../support/acting.ts";
import { doingOn } from "../support/doing.ts";
import { fixing } from "../support/fixing.ts";
import { peer } from "../support/peers.ts";
import {
  BASE_FILES,
  BUGGY,
  CLAUDE,
  expectNothingLeft,
  FALSE,
  FIXED,
  install,
  REAL,
  reviewCart,
} from "../support/reviewing.ts";
import { onEveryForge } from "../support/worlds/index.ts";

onEveryForge((forge) => {
  test.skipIf(forge.real && !peer("claude-acp"))(
    "a true finding is reproduced and posted, a false one is not, and the fix readies the gate",
    async () => {
      const [actor, site] = await Promise.all([serveActor(), forge.start()]);
      actor.play = reviewCart;
      const world = await fixing(await doingOn(site)({ agent: true }), BASE_FILES);
      if (forge.real) install(world.user, "claude-acp");
      await world.commit("topic", BUGGY, { from: "main" });
      const body = "The total must not change.";
      const number = await world.openChange({ head: "topic", base: "main", title: "Count", body, author: "developer" });
      const review = () => world.json(["review", String(number), "--post", ...(forge.real ? CLAUDE : [])]);
      const gate = async () => (await world.json(["gate", String(number)])).report;
      const posted = async () => ({
        comments: await world.commentsOn(number),
        inline: await world.lineComments(number),
      });
      const summaries = ({ comments }) => comments.filter((text) => text.includes("<!-- purser-status"));

      const first = await review();
      expect(first, first.stderr).toMatchObject({
        code: 1,
        report: { outcome: "findings", refuted: 1, findings: [{ title: REAL.title, reproduction: { exitCode: 1 } }] },
      });
      const [{ id, reproduction }] = first.report.findings;
      expect(reproduction.output).toContain("7 == 12");
      expect(first.report.spending.tokens).toBeGreaterThan(0);
      expect(actor.cues[0].prompt).toContain(body);
      const seen = await posted();
      expect(seen.inline).toEqual([{ path: "cart.js", line: 3, body: expect.stringContaining(REAL.title) }]);
      expect(summaries(seen)).toHaveLength(1);
      expect((await gate()).verdict).toBe("blocked");

      const before = [actor.cues.length, world.writes().length];
      expect((await review()).report.publication.outcome).toBe("unchanged");
      expect([actor.cues.length, world.writes().length]).toEqual(before);

      await world.commit("topic", FIXED);
      await world.caughtUp?.(number);
      const second = await review();
      expect(second, second.stderr).toMatchObject({
        code: 0,
        report: {
          findings: [],
          fixed: [{ id }],
          reruns: { [id]: { exitCode: 0 } },
          subject: { since: first.report.subject.head },
        },
      });
      const after = await posted();
      expect(summaries(after)).toHaveLength(1);
      expect(JSON.stringify([seen, after])).not.toContain(FALSE.title);
      expect(await gate()).toMatchObject({ verdict: "ready", reasons: [] });
      expect(actor.errors).toEqual([]);
      await expectNothingLeft(world.user);
    },
  );
});
