import { z } from "zod";
import type { Forge, ReviewThread } from "../../../roles/forge.ts";
import { Author, personOf } from "./changes.ts";
import { type Graphql, repositoryVariables } from "./graphql.ts";

const comments = (after: string) => `comments(first: 100${after}) {
  pageInfo { hasNextPage endCursor } nodes { id url body author { __typename login } }
}`;

const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id path line isResolved resolvedBy { __typename login }
        ${comments("")}
      }
    }
  } }
}`;

const LATER_COMMENTS = `query($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread { ${comments(", after: $after")} } }
}`;

const REPLY = `mutation($id: ID!, $text: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $text }) { clientMutationId }
}`;

const RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: { threadId: $id }) { clientMutationId } }";

const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

const Thread = z.object({
  id: z.string(),
  path: z.string(),
  line: z.number().nullable(),
  isResolved: z.boolean(),
  resolvedBy: Author,
  comments: z.object({
    pageInfo: PageInfo,
    nodes: z.array(z.object({ id: z.string(), url: z.string(), body: z.string(), author: Author })),
  }),
});

const Page = z.object({
  pageInfo: PageInfo,
  nodes: z.array(Thread),
});
const Threads = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: Page }) }) });

const LaterComments = z.object({ node: Thread.pick({ comments: true }) });

function threadOf({ id, path, line, isResolved, resolvedBy, comments }: z.output<typeof Thread>): ReviewThread {
  return {
    ...{ id, url: comments.nodes[0]?.url ?? "", file: path, line: line ?? undefined, resolved: isResolved },
    resolvedBy: isResolved ? personOf(resolvedBy) : undefined,
    comments: comments.nodes.map((comment) => ({
      id: comment.id,
      url: comment.url,
      text: comment.body,
      author: personOf(comment.author),
    })),
  };
}

export function threadOperations(graphql: Graphql): Pick<Forge, "threads" | "replyToThread" | "resolveThread"> {
  async function withAllComments(thread: z.output<typeof Thread>) {
    for (let page = thread.comments; page.pageInfo.hasNextPage; ) {
      const variables = { id: thread.id, after: page.pageInfo.endCursor };
      page = (await graphql(LATER_COMMENTS, variables, LaterComments)).node.comments;
      thread.comments.nodes.push(...page.nodes);
    }
    return thread;
  }

  return {
    async threads({ path, number }) {
      const threads: ReviewThread[] = [];
      const cursor: { after?: string | null } = {};
      for (;;) {
        const { repository } = await graphql(THREADS, { ...repositoryVariables(path), number, ...cursor }, Threads);
        const { nodes, pageInfo } = repository.pullRequest.reviewThreads;
        for (const thread of nodes) threads.push(threadOf(await withAllComments(thread)));
        if (!pageInfo.hasNextPage) return threads;
        cursor.after = pageInfo.endCursor;
      }
    },
    replyToThread: async (id, text) => void (await graphql(REPLY, { id, text }, z.object({}))),
    resolveThread: async (id) => void (await graphql(RESOLVE, { id }, z.object({}))),
  };
}
