import { z } from "zod";
import { Timestamp } from "../../../gate/gathering.ts";

// Each selection stands beside the shape of its answer. Enums are read as text, since GitHub adds values to them.

const PAGE = "totalCount pageInfo { hasNextPage endCursor }";

/** A node is null where the token may not see it. */
export const pageOf = <T>(node: z.ZodType<T>) =>
  z.object({
    totalCount: z.number(),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
    nodes: z.array(node.nullable()),
  });

export type Page<T> = z.output<ReturnType<typeof pageOf<T>>>;

const nodesOf = <T>(node: z.ZodType<T>) =>
  z.object({ nodes: z.array(node.nullable()) }).transform(({ nodes }) => nodes.filter((one) => one !== null));

const SUITE = "databaseId createdAt app { databaseId } workflowRun { event url workflow { databaseId name } }";
const Suite = z.object({
  databaseId: z.number(),
  createdAt: Timestamp,
  app: z.object({ databaseId: z.number() }).nullable(),
  workflowRun: z
    .object({ event: z.string(), url: z.string(), workflow: z.object({ databaseId: z.number(), name: z.string() }) })
    .nullable(),
});

const rollup = (after: string) => `oid statusCheckRollup { contexts(first: 100${after}) { ${PAGE} nodes {
  __typename
  ... on CheckRun { id name status conclusion detailsUrl permalink startedAt completedAt checkSuite { ${SUITE} } }
  ... on StatusContext { id context state targetUrl createdAt creator { __typename } isRequired(pullRequestNumber: $number) }
} } }`;
export const CheckRun = z.object({
  __typename: z.literal("CheckRun"),
  id: z.string(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  detailsUrl: z.string().nullable(),
  permalink: z.string(),
  startedAt: Timestamp.nullable(),
  completedAt: Timestamp.nullable(),
  checkSuite: Suite,
});
export const StatusContext = z.object({
  __typename: z.literal("StatusContext"),
  id: z.string(),
  context: z.string(),
  state: z.string(),
  targetUrl: z.string().nullable(),
  createdAt: Timestamp,
  creator: z.object({ __typename: z.string() }).nullable(),
  isRequired: z.boolean(),
});
export const Context = z.discriminatedUnion("__typename", [CheckRun, StatusContext]);
export const Commit = z.object({
  oid: z.string(),
  statusCheckRollup: z.object({ contexts: pageOf(Context) }).nullable(),
});

const workflows = (after: string) => `checkSuites(first: 100${after}) { ${PAGE} nodes {
  id ${SUITE} status conclusion updatedAt checkRuns(first: 1) { totalCount }
} }`;
export const Workflow = Suite.extend({
  id: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  updatedAt: Timestamp,
  checkRuns: z.object({ totalCount: z.number() }).nullable(),
});
export const HeadCommit = Commit.extend({ checkSuites: pageOf(Workflow).nullable() });

const REMARK = "id url body author { __typename login } authorAssociation createdAt lastEditedAt";
export const RemarkNode = z.object({
  id: z.string(),
  url: z.string(),
  body: z.string(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
  authorAssociation: z.string(),
  createdAt: Timestamp,
  lastEditedAt: Timestamp.nullable(),
});
export const ReviewNode = RemarkNode.extend({
  databaseId: z.number(),
  state: z.string(),
  submittedAt: Timestamp.nullable(),
  updatedAt: Timestamp,
  authorCanPushToRepository: z.boolean(),
  commit: z.object({ oid: z.string() }).nullable(),
});
export const ThreadNode = z.object({
  id: z.string(),
  path: z.string(),
  isResolved: z.boolean(),
  comments: nodesOf(z.object({ url: z.string(), createdAt: Timestamp, lastEditedAt: Timestamp.nullable() })),
});
export const RequestNode = z.object({
  id: z.string(),
  asCodeOwner: z.boolean(),
  requestedReviewer: z.object({ login: z.string().optional() }).nullable(),
});

const LISTS = {
  reviews: `${REMARK} databaseId state submittedAt updatedAt authorCanPushToRepository commit { oid }`,
  reviewThreads: "id path isResolved comments(last: 1) { nodes { url createdAt lastEditedAt } }",
  // Asking for a team's name would fail the whole query for a token without the read:org scope.
  reviewRequests: "id asCodeOwner requestedReviewer { __typename ... on User { login } }",
  comments: REMARK,
};
export type ListName = keyof typeof LISTS;

const list = (name: ListName, after = "") => `${name}(first: 100${after}) { ${PAGE} nodes { ${LISTS[name]} } }`;

const SHARED_PROTECTION = "requiredApprovingReviewCount requiresCodeOwnerReviews requiresLinearHistory";
const Protection = z.object({
  requiredApprovingReviewCount: z.number().nullable(),
  requiresCodeOwnerReviews: z.boolean(),
  requiresLinearHistory: z.boolean(),
  requiresStatusChecks: z.boolean().optional(),
  requiresStrictStatusChecks: z.boolean().optional(),
  dismissesStaleReviews: z.boolean().optional(),
  requireLastPushApproval: z.boolean().optional(),
});

/** Selections that an older Enterprise Server lacks, by their field's name. */
export const NEWER_FIELDS = {
  isMergeQueueEnabled: "isMergeQueueEnabled",
  stack: "stack { baseRefName size entries(first: 100) { nodes { position pullRequest { number state } } } }",
  requireLastPushApproval: "requireLastPushApproval",
  compare: "compare(headRef: $pullRef) { behindBy headTarget { oid } }",
};

const inRepository = (
  variables: string,
  selection: string,
) => `query($owner: String!, $name: String!, $number: Int!${variables}) {
  repository(owner: $owner, name: $name) { ${selection} }
}`;

export function snapshotQuery(lacking: ReadonlySet<string>): string {
  const newer = (field: keyof typeof NEWER_FIELDS) => (lacking.has(field) ? "" : NEWER_FIELDS[field]);
  return inRepository(
    lacking.has("compare") ? "" : ", $pullRef: String!",
    `nameWithOwner defaultBranchRef { name } viewerDefaultMergeMethod mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
    pullRequest(number: $number) {
      state createdAt updatedAt headRefOid headRefName baseRefName headRepository { nameWithOwner }
      mergeable mergeStateStatus reviewDecision ${newer("isMergeQueueEnabled")} ${newer("stack")}
      closingIssuesReferences(first: 100) { nodes { number state repository { nameWithOwner } } }
      ${list("reviews")} ${list("reviewThreads")} ${list("reviewRequests")} ${list("comments")}
      commits(last: 1) { nodes { commit { ${rollup("")} ${workflows("")} } } }
      potentialMergeCommit { ${rollup("")} }
      baseRef {
        ${newer("compare")}
        associatedPullRequests(states: OPEN, first: 100) { ${PAGE} nodes { number url repository { nameWithOwner } } }
        refUpdateRule { ${SHARED_PROTECTION} }
        branchProtectionRule {
          ${SHARED_PROTECTION} requiresStatusChecks requiresStrictStatusChecks dismissesStaleReviews
          ${newer("requireLastPushApproval")}
        }
        target { ... on Commit { ${rollup("")} file(path: "purser.toml") { object { ... on Blob { text isTruncated } } } } }
      }
    }`,
  );
}

const Named = z.object({ nameWithOwner: z.string() });
const Numbered = z.object({ number: z.number(), state: z.string() });
const Blob = z.object({ text: z.string().nullish(), isTruncated: z.boolean().optional() });

const Pull = z.object({
  state: z.string(),
  createdAt: Timestamp,
  updatedAt: Timestamp,
  headRefOid: z.string(),
  headRefName: z.string(),
  baseRefName: z.string(),
  headRepository: Named.nullable(),
  mergeable: z.string(),
  mergeStateStatus: z.string(),
  reviewDecision: z.string().nullable(),
  isMergeQueueEnabled: z.boolean().optional(),
  stack: z
    .object({
      baseRefName: z.string(),
      size: z.number(),
      entries: nodesOf(z.object({ position: z.number(), pullRequest: Numbered })),
    })
    .nullish(),
  closingIssuesReferences: nodesOf(Numbered.extend({ repository: Named })).nullable(),
  reviews: pageOf(ReviewNode).nullable(),
  reviewThreads: pageOf(ThreadNode),
  reviewRequests: pageOf(RequestNode).nullable(),
  comments: pageOf(RemarkNode),
  commits: nodesOf(z.object({ commit: HeadCommit })),
  potentialMergeCommit: Commit.nullable(),
  baseRef: z
    .object({
      compare: z.object({ behindBy: z.number(), headTarget: z.object({ oid: z.string() }) }).nullish(),
      associatedPullRequests: pageOf(z.object({ number: z.number(), url: z.string(), repository: Named })),
      refUpdateRule: Protection.nullable(),
      branchProtectionRule: Protection.nullable(),
      target: Commit.extend({ file: z.object({ object: Blob.nullable() }).nullable() }).nullable(),
    })
    .nullable(),
});
export type Pull = z.output<typeof Pull>;

const Repository = Named.extend({
  defaultBranchRef: z.object({ name: z.string() }).nullable(),
  viewerDefaultMergeMethod: z.string(),
  mergeCommitAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
  pullRequest: Pull.nullable(),
});
export type Repository = z.output<typeof Repository>;

export const Snapshot = z.object({ repository: Repository.nullable() });

export const COMMIT_QUERY = inRepository(
  ", $oid: GitObjectID!, $after: String",
  `object(oid: $oid) { ... on Commit { ${rollup(", after: $after")} ${workflows("")} } }`,
);
export const CommitAnswer = z.object({ repository: z.object({ object: HeadCommit }) });

export const WORKFLOWS_QUERY = inRepository(
  ", $oid: GitObjectID!, $after: String",
  // The number is unused otherwise, which GraphQL forbids.
  `pullRequest(number: $number) { id } object(oid: $oid) { ... on Commit { ${workflows(", after: $after")} } }`,
);
export const WorkflowsAnswer = z.object({
  repository: z.object({ object: z.object({ checkSuites: pageOf(Workflow) }) }),
});

export const listQuery = (name: ListName) =>
  inRepository(", $after: String", `pullRequest(number: $number) { page: ${list(name, ", after: $after")} }`);
export const listAnswer = <T>(node: z.ZodType<T>) =>
  z.object({ repository: z.object({ pullRequest: z.object({ page: pageOf(node) }) }) });
