import { readFile } from "node:fs/promises";
import type { Verdict } from "../../gate/verdict.ts";
import { pathsFor, reviewKeyFile } from "../../platform/paths.ts";
import type { Evidence } from "../../roles/evidence.ts";
import { api, place } from "../client.ts";
import { changeFromEnvironment } from "../daemonless.ts";

export interface Judged {
  verdict: Verdict;
  evidence: Evidence | undefined;
}

/** One change, whether the daemon reads it or this process does. */
export interface Subject {
  judge(): Promise<Judged>;
  pulse(head: string): Promise<string>;
}

export async function subjectOf(ref: string | undefined, withEvidence: boolean): Promise<Subject> {
  const direct = await changeFromEnvironment(ref);
  if (direct) {
    const { forge, change } = direct;
    return {
      async judge() {
        const [captured, { judge }, { withForkPoint }] = await Promise.all([
          forge.evidence(change),
          import("../../gate/judge.ts"),
          import("../../gate/fork-point.ts"),
        ]);
        const reviewKey = await readFile(reviewKeyFile(pathsFor(process.env)), "utf8").catch(() => "");
        const own = reviewKey ? { ...captured, installation: { reviewKey, objectedAt: null } } : captured;
        const evidence = await withForkPoint(own, forge);
        return { verdict: judge(evidence, { unattended: false }), evidence };
      },
      pulse: (head) => forge.pulse(change, head),
    };
  }

  const typed = { ref, ...place() };
  return {
    async judge() {
      const judged = await api("post /gate", { ...typed, withEvidence });
      // From here on it is this change, whichever branch is checked out.
      typed.ref = judged.verdict.change?.url ?? typed.ref;
      return judged;
    },
    pulse: async (head) => (await api("post /gate/pulse", { ...typed, head })).pulse,
  };
}
