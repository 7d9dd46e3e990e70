import { hasEffect } from "../../policy/actions.ts";
import type { Classification, ClassifyContext, Connection, SessionRequest } from "../../roles/provider.ts";
import { inRepository } from "../meaning.ts";
import { classifyGit } from "../smart-http/classify.ts";
import { type Named, placeAt, readAddress } from "./address.ts";
import type { GrantedRepositories } from "./granted.ts";
import { pipelineFiles } from "./pipeline-files.ts";

/**
 * Undefined for a request that is not git's or LFS's. A session's git turns SSH and older addresses into paths that
 * the server does not have, so each request is sent to the one plain address of the repository that was judged.
 */
export async function classifyGitRequest(
  connection: Connection,
  granted: GrantedRepositories,
  request: SessionRequest,
  segments: string[],
  context: ClassifyContext,
): Promise<Classification | undefined> {
  let found: { named: Named; route: string[] } | undefined;
  const meaning = await classifyGit(request, segments, (leading) => {
    const named = readAddress(connection, leading);
    if (!named || named.rest.length > 0) return undefined;
    found = { named, route: segments.slice(leading.length) };
    return named.repository;
  });
  if (!meaning || !found) return undefined;

  const { named, route } = found;
  const path = await granted.resolve(named, context, meaning.actions.some(hasEffect) ? "write" : "read");
  const place = placeAt(connection, named);
  const pushed = meaning.packStart === undefined ? [] : await granted.within(named.organisation, context);
  const record = pushed.find(({ grant }) => grant.path === path)?.record;
  const root = new URL(place.webUrl).pathname + (route[1] === "lfs" ? ".git" : "");
  const query = request.query.size > 0 ? `?${request.query}` : "";
  return {
    ...meaning,
    actions: meaning.actions.map((action) => inRepository(path, action)),
    ...(record && (await pipelineFiles(context.client, place.organisationUrl, record))),
    target: `${root}/${route.map(encodeURIComponent).join("/")}${query}`,
  };
}
