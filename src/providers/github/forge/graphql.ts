import { z } from "zod";
import { type RepositoryApi, resultOf } from "../../forge/api.ts";
import { rateLimited, refusal, unreadable } from "../../forge/failures.ts";

const Answer = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(
      z.object({
        message: z.string(),
        type: z.string().optional(),
        path: z.array(z.union([z.string(), z.number()])).nullish(),
        extensions: z.object({ code: z.string().optional() }).optional(),
      }),
    )
    .default([]),
});

/** Sends one operation. In a query, what does not exist reads as null; any other error fails the whole of it. */
export type Graphql = <T>(operation: string, variables: object, schema: z.ZodType<T>) => Promise<T>;

/** The failure's code when the server's schema is older than the operation. */
export const UNKNOWN_FIELD = "forge-lacks-field";

/** Throws for the errors that no caller can work round, and leaves the rest to it. */
export async function sendOperation(
  api: RepositoryApi,
  url: string,
  query: string,
  variables: object,
  onlyReads: boolean,
) {
  const headers = { "content-type": "application/json" };
  const exchange = await api.send({
    method: "POST",
    url,
    headers,
    body: JSON.stringify({ query, variables }),
    onlyReads,
  });
  const { data, errors } = resultOf(exchange, Answer);
  if (errors.some(({ type }) => type?.startsWith("RATE_LIMIT")))
    throw rateLimited(exchange.call, exchange.reply, wordsOf(errors));
  if (errors.some(({ extensions }) => extensions?.code === "undefinedField"))
    throw refusal(exchange.call, wordsOf(errors), UNKNOWN_FIELD);
  return { ...exchange, data, errors };
}

export function wordsOf(errors: { message: string }[]): string {
  return [...new Set(errors.map(({ message }) => message))].join("; ");
}

export function graphqlAt(api: RepositoryApi, url: string): Graphql {
  return async (query, variables, schema) => {
    const onlyReads = query.startsWith("query");
    const { call, ...answer } = await sendOperation(api, url, query, variables, onlyReads);
    const errors = answer.errors.filter(({ type }) => !onlyReads || type !== "NOT_FOUND");
    const words = wordsOf(errors);
    // GitHub gives a type to what it refuses. Its own faults and timeouts come with status 200 too.
    const faulty = errors.some(({ type }) => !type || type === "INTERNAL" || type === "SERVICE_UNAVAILABLE");
    if (faulty) throw unreadable(call, `an error (${JSON.stringify(words.slice(0, 500))})`);
    if (errors.length > 0) throw refusal(call, words);
    const parsed = schema.safeParse(answer.data);
    if (!parsed.success) throw unreadable(call);
    return parsed.data;
  };
}

export function repositoryVariables(path: string): { owner?: string; name?: string } {
  const [owner, name] = path.split("/");
  return { owner, name };
}
