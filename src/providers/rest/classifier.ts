import type { Resource } from "../../policy/actions.ts";
import type { Classification, ClassifyContext, SessionRequest } from "../../roles/provider.ts";
import { readIfPublic } from "./public-reads.ts";
import { unclassified, unclear } from "./refusals.ts";
import { grantOf, type RepositoryNames } from "./repository-names.ts";
import { isReadMethod, type RouteTable, repositoryPath, requirePlainPath } from "./route-table.ts";
import { type Dialect, ELSEWHERE, type Rule, read, readElsewhere } from "./rules.ts";

/** `segments` is the path without the API's prefix. */
export type RestClassifier = (
  request: SessionRequest,
  segments: string[],
  context: ClassifyContext,
) => Classification | Promise<Classification>;

export interface RestApi {
  dialect: Dialect;
  /** Routes that are not within one repository. Any other read there is a stranger's. */
  hostRoutes: RouteTable<Rule>;
  /** Routes below `repos/OWNER/NAME` and `repositories/ID`. */
  repositoryRoutes: RouteTable<Rule>;
  /** For a forge that names repositories otherwise. */
  locate?: (segments: string[]) => Place | undefined;
}

/** The repository that a path starts with, and the route below it. */
export type Place = { rest: string[] } & ({ id: string } | { path: string });

export function classifierOf(
  { dialect, hostRoutes, repositoryRoutes, locate = byOwnerAndName }: RestApi,
  names: RepositoryNames,
): RestClassifier {
  return (request, segments, context) => {
    requirePlainPath(request, segments);
    const reading = isReadMethod(request.method);
    if (reading && request.hasBody) throw unclear(request, "it is a read with a body", "Put parameters in the query.");
    const shared = { request, context, names, dialect };

    const onHost = hostRoutes.match(request.method, segments);
    if (onHost) return onHost.rule({ ...shared, params: onHost.params, resource: ELSEWHERE, granted: undefined });

    const place = locate(segments);
    const route = place && repositoryRoutes.match(request.method, place.rest);
    if (!route && !reading) throw unclassified(request);
    if (!place) return { actions: [readElsewhere(request)] };

    const classifyIn = (path: string | undefined) => {
      const granted = path && grantOf(path, context)?.path;
      if (granted && !route) throw unclassified(request);
      const resource: Resource = path ? { kind: "repository", path } : ELSEWHERE;
      const meaning = (route?.rule ?? read)({ ...shared, params: route?.params ?? {}, resource, granted });
      return reading && path && !granted ? readIfPublic(meaning, request, context, names.urlOf(path)) : meaning;
    };
    const use = reading ? "read" : "write";
    const path = "id" in place ? names.resolveId(place.id, context, use) : names.resolve(place.path, context, use);
    return typeof path === "string" ? classifyIn(path) : path.then(classifyIn);
  };
}

function byOwnerAndName(segments: string[]): Place | undefined {
  const [family, first, second] = segments;
  if (family === "repositories" && first) return { id: first, rest: segments.slice(2) };
  const path = family === "repos" && repositoryPath(first, second);
  return path ? { path, rest: segments.slice(3) } : undefined;
}
