import { z } from "zod";
import { authorityOf, parseAuthority } from "../platform/authority.ts";
import { listOf, lowerCaseName } from "../policy/settings.ts";
import type { ForgeClient } from "./provider.ts";

const host = z.string().transform((text, context) => {
  const parsed = parseAuthority(text.replace(/^\s*https:\/\//i, "").replace(/\/\s*$/, ""));
  if (!parsed) context.addIssue(`"${text}" is not HOST or HOST:PORT`);
  return parsed ? authorityOf(parsed) : z.NEVER;
});

const FRAMING_HEADERS = /^(?:host|connection|keep-alive|upgrade|expect|content-length|transfer-encoding)$/;

const template = z
  .string()
  .regex(/^[ -~]*$/, "must be plain ASCII on one line")
  .refine(
    (text) => !/[${]\{(token|login)\}/.test(text),
    "must hold {token} with single braces and no $, or those would be sent too",
  );
const holdsToken = (text: string) => text.includes("{token}");

const method = z
  .string()
  .trim()
  .toUpperCase()
  .pipe(z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]));

const headerName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z][a-z0-9-]*$/, "must be a header's name");

const operation = z.strictObject({
  name: lowerCaseName.optional(),
  method: listOf(method),
  path: z
    .string()
    .trim()
    .regex(/^\/[^?#\s]*$/, "must start with / and hold no query; name parameters under query"),
  query: z.record(z.string(), z.string()).default({}),
});

const placement = {
  env: listOf(
    z
      .string()
      .trim()
      .regex(/^[A-Za-z_]\w*$/, "must be a variable's name"),
  ).default([]),
  header: z
    .strictObject({
      name: headerName.refine((name) => !FRAMING_HEADERS.test(name), "cannot carry a credential"),
      value: template.refine(holdsToken, "must hold {token}"),
    })
    .optional(),
  basic: z
    .strictObject({ username: template, password: template })
    .refine(({ username, password }) => holdsToken(username + password), "must hold {token}")
    .optional(),
};

const scheme = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("hmac"),
    header: headerName,
    prefix: z.string().optional(),
    encoding: z.enum(["hex", "base64"]).optional(),
  }),
  z.strictObject({ kind: z.literal("token"), header: headerName }),
  z.strictObject({ kind: z.literal("basic") }),
  z.strictObject({ kind: z.literal("standard-webhooks") }),
]);

/** Values are named by dotted paths into a delivery's JSON, or by `header:NAME`. */
const event = z.strictObject({
  when: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).default({}),
  /** What tells one happening from another. With none, the whole body does. */
  key: listOf(z.string()).default([]),
  fields: z.record(z.string(), z.string()).default({}),
});

export const PLACEHOLDER = /\{([\w-]+)\}/g;

const action = z
  .strictObject({
    method,
    path: z
      .string()
      .trim()
      .regex(/^\/[^#\s]*$/, "must start with / and hold no space"),
    inputs: listOf(z.string().regex(/^[\w-]+$/, "must be a word")).default([]),
    body: z.record(z.string(), z.unknown()).optional(),
    /** Where in the reply the result stands, and where an error does although the status is a success. */
    result: z.string().default(""),
    error: z.string().optional(),
    writes: z.boolean().optional(),
  })
  .superRefine(({ path, inputs, body }, context) => {
    const inPath = [...path.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
    const unknown = inPath.find((name) => !inputs.includes(name));
    if (unknown) context.addIssue(`has {${unknown}} in its path, which is not one of its inputs`);
    const unused = inputs.find((name) => !inPath.includes(name) && !JSON.stringify(body ?? {}).includes(`"{${name}}"`));
    if (unused) context.addIssue(`must hold {${unused}} in its path, or as a whole value in its body`);
  })
  .transform((read) => ({ ...read, writes: read.writes ?? !["GET", "HEAD"].includes(read.method) }));

/** A provider that is only data, as users write one in config.toml. */
export const connectorSchema = z
  .strictObject({
    hosts: listOf(host).refine((hosts) => hosts.length > 0, "must name a host"),
    ...placement,
    operations: z.array(operation).default([]),
    webhook: z.strictObject({ scheme, id_header: headerName.optional() }).optional(),
    events: z.record(lowerCaseName, event).optional(),
    actions: z.record(lowerCaseName, action).optional(),
    commands: listOf(z.string()).default([]),
  })
  .refine(({ header, basic }) => !header !== !basic, "needs exactly one of header and basic")
  .refine(({ webhook, events }) => !webhook === !events, "needs both webhook and events, or neither")
  .refine(({ operations, events, actions }) => operations.length > 0 || events || actions, {
    message: "must allow at least one operation",
    path: ["operations"],
  });

export type ConnectorEvent = z.output<typeof event>;

export type ConnectorAction = z.output<typeof action>;

export interface ConnectorActions {
  /** Throws a `Failure` for an action or inputs that the connector does not declare. `send` throws a `ForgeFailure`. */
  prepare(
    name: string,
    inputs: Record<string, unknown>,
  ): { writes: boolean; send(client: ForgeClient): Promise<unknown> };
}

export type Operation = z.output<typeof operation>;

/** How a credential is sent, and where a session's tools look for it. */
export interface Placement extends Pick<z.output<typeof connectorSchema>, "env" | "header" | "basic"> {
  /** A harmless read that tells a bad token from a good one. */
  check?: { path: string; headers?: Record<string, string>; rejectedWith: number[] };
}

export interface ConnectorDefinition extends z.output<typeof connectorSchema>, Placement {
  /** Kinds of token that are sent differently, told apart by how they start. */
  variants?: (Placement & { prefix: string })[];
  /** Its token is that of the user's own agent. */
  borrows?: boolean;
  /** A query parameter in which clients may offer the credential instead. */
  parameter?: string;
  /** In these two and in `homeFiles`, `{NAME}` stands for one of the secret's facts. */
  fixedEnv?: Record<string, string>;
  fixedHeaders?: Record<string, string>;
  /**
   * Files for the session's home. `{sealed}` stands for the sealed value, `{sealed-end}` for its last 20 letters, and
   * `{workspace}` for the workspace's path, escaped for a JSON or TOML string.
   */
  homeFiles?: Record<string, string>;
}
