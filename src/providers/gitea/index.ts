import type { ClassifyContext, Connection, Provider, SessionRequest } from "../../roles/provider.ts";
import { after, baseSegmentsOf, webUrlOf } from "../base-path.ts";
import { followingActions } from "../ci/actions.ts";
import { classifyElsewhere } from "../elsewhere.ts";
import { basicAuthorization } from "../forge-calls.ts";
import {
  describeBranch,
  describeRepository,
  leadingOwnerAndName,
  ownerAndName,
  signedInUser,
} from "../owner-and-name.ts";
import { peopleLikeGitHub } from "../people.ts";
import { jsonRefusal } from "../replies.ts";
import { RepositoryNames } from "../rest/repository-names.ts";
import { classifyGit, gitRefusal } from "../smart-http/classify.ts";
import { classifyWeb, createApiClassifier } from "./api/index.ts";
import { createEvidenceSource } from "./evidence/index.ts";
import { createForgeOperations } from "./forge/index.ts";
import { manifest } from "./manifest.ts";

export function createGiteaProvider(connection: Connection): Provider {
  const base = baseSegmentsOf(connection);
  const apiUrl = `${webUrlOf(connection)}/api/v1`;
  const isApi = (path: string) => path.startsWith(`${connection.basePath}/api/`);
  const names = new RepositoryNames(apiUrl);
  const classifyApi = createApiClassifier(apiUrl, names);

  async function classify(request: SessionRequest, context: ClassifyContext) {
    const segments = after(base, request.segments);
    if (!segments) return classifyElsewhere(request);
    const route = after(["api", "v1"], segments);
    if (route) return classifyApi(request, route, context);
    return names.applyLeavingPushes(
      await (classifyGit(request, segments, ownerAndName) ?? classifyWeb(request, segments)),
      context,
    );
  }

  return {
    hosts: [connection.id],
    classify: async (request, context) => followingActions(manifest, await classify(request, context)),
    credentialHeaders: ({ login, token }, { path }) => ({
      authorization: isApi(path) ? `token ${token}` : basicAuthorization(login ?? "oauth2", token),
    }),
    refusalReply: (problem, request) => (isApi(request.path) ? jsonRefusal(problem) : gitRefusal(problem, request)),
    sessionSetup: (sealed) => ({ env: { GITEA_TOKEN: sealed } }),
    forge: (client) => ({
      ...createForgeOperations(client, webUrlOf(connection)),
      ...createEvidenceSource(client, webUrlOf(connection)),
    }),
    events: async () => (await import("./events.ts")).createEventSource(webUrlOf(connection)),
    // With no scope, Gitea gives the account's whole reach.
    people: () =>
      peopleLikeGitHub(
        { apiUrl, webUrl: webUrlOf(connection) },
        { scope: "", registerUrl: `${webUrlOf(connection)}/user/settings/applications` },
      ),
    identify: (client) => signedInUser(client, apiUrl),
    repositories: {
      repositoryKey: leadingOwnerAndName,
      describeRepository: (client, path) => describeRepository(client, connection.id, apiUrl, path),
      describeBranch: (client, path, branch, login) =>
        describeBranch(
          { client, apiUrl, forge: createForgeOperations(client, webUrlOf(connection)) },
          path,
          branch,
          login,
        ),
    },
  };
}
