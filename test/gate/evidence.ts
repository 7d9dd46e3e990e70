import { generateKeyPairSync } from "node:crypto";
import { whole } from "../../src/gate/gathering.ts";
import { reviewKeyOf, reviewSubjectOf, signReviewVerdict } from "../../src/gate/review-verdict.ts";

// Builders of evidence. `readyChange()` is ready, and each argument changes one fact.

export const NOW = Date.UTC(2030, 0, 1);
export const MINUTE = 60_000;
export const PUSHED = NOW - 60 * MINUTE;
export const HEAD = "a".repeat(40);
const URL = "https://forge.test/acme/widgets/pull/7";

export const { privateKey: OWN_KEY } = generateKeyPairSync("ed25519");
export const ATTENDED = { unattended: false };
export const UNATTENDED = { unattended: true };
export const INSTALLATION = { reviewKey: reviewKeyOf(OWN_KEY), objectedAt: null };

let lastId = 0;

export const check = (name, state = "passed", fields = {}) => ({
  name,
  workflow: null,
  app: null,
  identity: `${fields.workflow}/${name}`,
  state,
  url: `https://ci.test/${name}`,
  changedAt: PUSHED,
  workflowStartedAt: PUSHED,
  ...fields,
});

export const comment = (text, fields = {}) => ({
  id: String(++lastId),
  url: `${URL}#${lastId}`,
  author: "colleague",
  byMaintainer: true,
  text,
  changedAt: PUSHED + MINUTE,
  ...fields,
});

export const review = (state, fields = {}) =>
  comment("", { state, submittedAt: PUSHED + MINUTE, counts: true, stale: false, ...fields });

export const thread = (resolved, fields = {}) => ({
  id: String(++lastId),
  url: `${URL}#${lastId}`,
  file: "main.ts",
  resolved,
  changedAt: PUSHED,
  ...fields,
});

export const FORK_POINT = "f".repeat(40);

export const requires = (name, app = null) => ({ type: "check", name, app });

/** An array stands for a whole list, and `policy` for the lines of the base's `[gate]` table. */
export function readyChange({ change = {}, policy = undefined, ...facts } = {}) {
  const all = {
    capturedAt: NOW,
    steady: true,
    installation: INSTALLATION,
    openedAt: PUSHED,
    updatedAt: PUSHED,
    lastPush: { at: PUSHED, by: "developer" },
    mergeState: "clean",
    behind: { value: false },
    policyFile: { value: policy ? `[gate]\n${policy}` : null },
    rules: [],
    checks: [check("build")],
    mergeChecks: [],
    baseChecks: [check("build")],
    reviews: [],
    reviewDecision: "none",
    awaitedReviewers: [],
    threads: [],
    comments: [],
    parents: [],
    forkPoint: { commit: FORK_POINT, inBase: { value: true } },
    ...facts,
  };
  return {
    change: {
      path: "acme/widgets",
      number: 7,
      url: URL,
      title: "Add a widget",
      author: { login: "developer", isBot: false },
      state: "open",
      draft: false,
      head: { path: "acme/widgets", branch: "topic", commit: HEAD },
      base: { branch: "main" },
      labels: [],
      pendingMerge: undefined,
      mergeCommit: undefined,
      ...change,
    },
    merging: { methods: ["merge"], route: "direct", below: [], closes: [], defaultBranch: "main" },
    ...Object.fromEntries(Object.entries(all).map(([name, fact]) => [name, Array.isArray(fact) ? whole(fact) : fact])),
  };
}

/** The comment that Purser's review of `readyChange()` leaves. */
export function purserReview({ key = OWN_KEY, approves = true, signedAt = NOW, ...subject } = {}) {
  const about = { ...reviewSubjectOf(readyChange().change), ...subject };
  return comment(signReviewVerdict({ subject: about, forkPoint: FORK_POINT, approves, signedAt }, "No findings.", key));
}
