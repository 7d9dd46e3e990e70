import { z } from "zod";
import type { Action, ActionName, Resource } from "../../../policy/actions.ts";
import type { Capability } from "../../../policy/capabilities.ts";
import { accessCovers } from "../../../policy/grant.ts";
import type { Classification, ClassifyContext, SessionRequest } from "../../../roles/provider.ts";
import { parseJson, unclearAnswer } from "../../forge-calls.ts";
import { readJsonBody, requireKnownQuery, TEXT_BODY_LIMIT } from "../../rest/json-body.ts";
import { ask } from "../../rest/lookup.ts";
import { missing, quoted, unclear, unsupported } from "../../rest/refusals.ts";
import { isObject } from "../../rest/replies.ts";
import type { Params } from "../../rest/route-table.ts";
import { type Deeds, readElsewhere } from "../../rest/rules.ts";
import { type Granted, type GrantedRepositories, isProject } from "../granted.ts";
import { type RepositoryRecord, VERSION } from "../repository-host.ts";
import type { Homes } from "./homes.ts";

/** A request to an organisation in which the session has a repository. */
export interface Call {
  request: SessionRequest;
  context: ClassifyContext;
  repositories: GrantedRepositories;
  homes: Homes;
  organisation: string;
  organisationUrl: string;
  /** A name or a GUID. Most routes can do without. */
  project: string | undefined;
  /** In lower case. */
  params: Params;
  /** The granted repository that the request is about, or that stands for its project or its organisation. */
  path: string;
  capability?: Capability;
}

export type Rule = (call: Call) => Classification | Promise<Classification>;

/** Clients send null for what they leave unset. */
export const text = z.string().nullish();
export const flag = z.boolean().nullish();
export const count = z.int().nullish();
export const Nothing = z.strictObject({});
export const Commit = z
  .string()
  .regex(/^[\da-f]{40}$/i, "it is not a whole commit id")
  .toLowerCase();
export const NO_ID = "00000000-0000-0000-0000-000000000000";

/** The official clients send an enumeration's number, and others its name in any case. What is forwarded is the name. */
export function choice<const Name extends string>(numbers: Record<Name, number>) {
  const names = Object.keys(numbers) as [Name, ...Name[]];
  const nameOf = (value: unknown) =>
    names.find(
      (name) => numbers[name] === value || (typeof value === "string" && value.toLowerCase() === name.toLowerCase()),
    );
  return z.preprocess((value) => nameOf(value) ?? value, z.enum(names));
}

/** Clients send back whole objects that they have read. These fields of one are the server's to set, and are left out. */
export function ignoring<Schema extends z.ZodType>(names: string, schema: Schema) {
  const ignored = new Set(names.split(/\s+/));
  return z.preprocess(
    (value) =>
      isObject(value) ? Object.fromEntries(Object.entries(value).filter(([name]) => !ignored.has(name))) : value,
    schema,
  );
}

export function resourceOf({ path }: Pick<Call, "path">): Resource {
  return { kind: "repository", path };
}

export function actionsOf(call: Call, deeds: Deeds): Action[] {
  const { capability } = call;
  return deeds.map((deed) => ({ resource: resourceOf(call), ...(capability && { capability }), ...deed }));
}

export function always(name: ActionName): (call: Call) => Classification {
  return (call) => ({ actions: actionsOf(call, [{ name }]) });
}

export function refused(cause: string, fix?: string): Rule {
  return ({ request }) => {
    throw unsupported(request, cause, fix);
  };
}

/** What is not granted is read as a stranger would read it, and is never written. */
export function outside(request: SessionRequest, resource?: Resource): Classification {
  const reads = ["GET", "HEAD", "OPTIONS"].includes(request.method);
  return {
    actions: [{ ...readElsewhere(request), name: reads ? "read" : "edit-change", ...(resource && { resource }) }],
  };
}

const NAMES_A_PLACE = /repositor|project|collection|(?:pullrequest|workitem|build)id|(?:^|\.)ids?$/i;

/** A read. The server may let a parameter take the place of a part of the path, so only the `known` ones may name one. */
export function reading(...known: string[]): (call: Call) => Classification {
  return (call) => {
    const name = [...call.request.query.keys()].find(
      (each) => NAMES_A_PLACE.test(each) && !known.includes(each.toLowerCase()),
    );
    if (name) throw unclear(call.request, `the parameter ${quoted(name)} could lead it elsewhere`, "Leave it out.");
    return always("read")(call);
  };
}

export const read = reading();

/** The server takes a parameter's name in any case, and may take either of two values. */
export function parameter(request: SessionRequest, name: string): string | undefined {
  const values = [...request.query].filter(([each]) => each.toLowerCase() === name.toLowerCase());
  if (values.length > 1) throw unclear(request, `it gives ${quoted(name)} twice`, "Give it once.");
  return values[0]?.[1];
}

export interface BodyOptions {
  limit?: number;
  /** Parameters that the write may have besides its version. */
  query?: string[];
}

export async function bodyOf<Body>(
  { request }: Call,
  schema: z.ZodType<Body>,
  options: BodyOptions = {},
): Promise<Body> {
  requireKnownQuery(request, ["api-version", ...(options.query ?? [])]);
  const type = String(request.headers["content-type"]).replace(/-patch\+json|; *api-version=[\w.-]+/gi, "");
  const asJson = { ...request, headers: { ...request.headers, "content-type": type } };
  return readJsonBody(asJson, schema, options.limit ?? TEXT_BODY_LIMIT);
}

/** The server reads names in any case and the last of two, so it gets the body as it was judged, never as it was sent. */
export function forwarding(call: Call, deeds: Deeds, body: unknown): Classification {
  return { actions: actionsOf(call, deeds), ...(call.request.hasBody && { body: Buffer.from(JSON.stringify(body)) }) };
}

/** A request whose meaning depends on its body, which `decide` may alter. */
export function judged<Body>(
  schema: z.ZodType<Body>,
  decide: (call: Call, body: Body) => Deeds | Promise<Deeds>,
  options?: BodyOptions,
): Rule {
  return async (call) => {
    const body = await bodyOf(call, schema, options);
    return forwarding(call, await decide(call, body), body);
  };
}

/** `route` follows the organisation. Undefined when there is no such thing. */
export function lookUp<T>(call: Call, route: string, schema: z.ZodType<T>, preview = ""): Promise<T | undefined> {
  const url = `${call.organisationUrl}/${route}${route.includes("?") ? "&" : "?"}${VERSION}${preview}`;
  return ask(call.context.client, { url }, schema);
}

export function grantedIn(call: Call): Promise<Granted[]> {
  return call.repositories.within(call.organisation, call.context);
}

export async function grantedAs(call: Call, id: string | undefined): Promise<Granted | undefined> {
  return (await grantedIn(call)).find(({ record }) => record.id === id?.toLowerCase());
}

export async function recordOf(call: Call): Promise<RepositoryRecord> {
  const found = (await grantedIn(call)).find(({ grant }) => grant.path === call.path);
  if (!found) throw missing(call.request, "such repository");
  return found.record;
}

/** The granted repositories of a project, or else of the organisation, with one that may be written to first. */
export async function grantedInProject(call: Call, project = call.project): Promise<Granted[]> {
  const writable = ({ grant }: Granted) => Number(accessCovers(grant.access, "write"));
  return (await grantedIn(call))
    .filter(({ record }) => project === undefined || isProject(record, project))
    .sort((one, other) => writable(other) - writable(one));
}

/** A route of the project in the path, for which one of its granted repositories stands. */
export function inProject(rule: Rule): Rule {
  return async (call) => {
    const [granted] = call.project === undefined ? [] : await grantedInProject(call);
    return granted ? rule({ ...call, path: granted.grant.path }) : outside(call.request);
  };
}

export function needing(capability: Capability, rules: Record<string, Rule>): Record<string, Rule> {
  return Object.fromEntries(
    Object.entries(rules).map(([route, rule]): [string, Rule] => [route, (call) => rule({ ...call, capability })]),
  );
}

/** Rewrites a list, and withholds one that cannot be read. */
export function mapList<Item>(call: Call, item: z.ZodType<Item>, change: (items: Item[]) => Item[]) {
  return (body: Buffer): Buffer => {
    try {
      const value = change(z.object({ value: z.array(item) }).parse(parseJson(body)).value);
      return Buffer.from(JSON.stringify({ count: value.length, value }));
    } catch {
      throw unclearAnswer(
        { url: `https://${call.request.host}${call.request.path}` },
        "a list that Purser cannot read",
      );
    }
  };
}
