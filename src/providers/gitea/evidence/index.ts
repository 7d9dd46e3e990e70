import { hash } from "node:crypto";
import { captureSteadily, listing, needsBaseChecks, reading, unread, whole } from "../../../gate/gathering.ts";
import type { Evidence } from "../../../roles/evidence.ts";
import type { EvidenceSource, Numbered } from "../../../roles/forge.ts";
import type { ForgeClient } from "../../../roles/provider.ts";
import { succeeded } from "../../forge/api.ts";
import { changeOf } from "../../forge/shapes.ts";
import { repositoryApi } from "../forge/index.ts";
import { readChecks } from "./checks.ts";
import { readFeedback } from "./feedback.ts";
import { isBehind, readMerging, readParents, readPull, readSettledPull } from "./pull.ts";
import { readProtection, rulesOf } from "./rules.ts";
import { readTimeline } from "./timeline.ts";

export function createEvidenceSource(client: ForgeClient, webUrl: string): EvidenceSource {
  const api = repositoryApi(client, webUrl);

  async function readPolicyFile(path: string, commit: string): Promise<string | null> {
    const exchange = await api.get(path, `raw/purser.toml?ref=${commit}`);
    return exchange.reply.status === 404 ? null : succeeded(exchange).body.toString();
  }

  async function capture(numbered: Numbered): Promise<Evidence> {
    const { path } = numbered;
    const { pull, at, mergeState } = await readSettledPull(api, numbered);
    const { head, base } = pull;
    const checksOn = (commit: string) => listing(readChecks(api, path, commit, pull.html_url));
    const timeline = readTimeline(api, numbered, head.sha, pull.review_comments ?? 0);
    const [{ lastPush, pendingMerge }, checks, protection, policyFile, parents, merging, feedback] = await Promise.all([
      timeline,
      checksOn(head.sha),
      reading(readProtection(api, path, base.ref)),
      reading(readPolicyFile(path, base.sha)),
      listing(readParents(api, path, pull)),
      readMerging(api, path, pull),
      readFeedback(
        api,
        numbered,
        head.sha,
        timeline.then((found) => found.lastPush),
      ),
    ]);
    const [baseChecks, { pull: after }] = await Promise.all([
      needsBaseChecks(checks) ? checksOn(base.sha) : unread<never>("they were not needed"),
      readPull(api, numbered),
    ]);
    return {
      change: {
        ...changeOf(path, after),
        pendingMerge: after.state === "open" ? pendingMerge : undefined,
      },
      merging,
      capturedAt: at,
      steady: after.head.sha === head.sha && after.base.ref === base.ref,
      openedAt: pull.created_at,
      updatedAt: after.updated_at,
      lastPush,
      mergeState,
      behind: { value: isBehind(pull) },
      policyFile,
      rules: "value" in protection ? whole(rulesOf(protection.value, checks.items)) : unread(protection.unreadable),
      checks,
      mergeChecks: whole([]),
      baseChecks,
      ...feedback,
      reviewDecision: "none",
      parents,
    };
  }

  return {
    evidence: (change) => captureSteadily(() => capture(change)),
    async pulse(change, head) {
      const [{ pull }, { reply }] = await Promise.all([
        readPull(api, change),
        api.get(change.path, `statuses/${encodeURIComponent(head)}?limit=1`),
      ]);
      return hash("sha256", JSON.stringify([pull, reply.status, reply.headers["x-total-count"]]));
    },
  };
}
