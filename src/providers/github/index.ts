import type { Classification, ClassifyContext, Connection, Provider, SessionRequest } from "../../roles/provider.ts";
import { followingActions } from "../ci/actions.ts";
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
import { createAppHost } from "./app/index.ts";
import { deviceFlowAt } from "./app/oauth.ts";
import { createEvidenceSource } from "./evidence/index.ts";
import { createForgeOperations } from "./forge/index.ts";
import { graphqlRefusal } from "./graphql/refusal.ts";
import { manifest } from "./manifest.ts";
import { classifyArchive, classifyRaw, classifyWeb, createRestClassifier } from "./rest/index.ts";
import { serviceAt, siteOf } from "./site.ts";

type Classifier = (request: SessionRequest, context: ClassifyContext) => Promise<Classification>;

/** These services name a repository only in the path, so a request is classified without asking the forge. */
const BY_NAME = {
  web: (request: SessionRequest, segments: string[]) =>
    classifyGit(request, segments, ownerAndName) ?? classifyWeb(request, segments),
  raw: classifyRaw,
  archives: classifyArchive,
};

export function createGitHubProvider(connection: Connection): Provider {
  const site = siteOf(connection);
  const names = new RepositoryNames(site.apiUrl);
  const classifyRest = createRestClassifier(site.apiUrl, names);
  const graphql = new URL(site.graphqlUrl);
  const isGraphql = ({ host, path }: { host: string; path: string }) =>
    host === graphql.host && path === graphql.pathname;

  // The schema is loaded only once a session uses it.
  let loaded: Promise<Classifier> | undefined;
  const classifyGraphql: Classifier = async (request, context) => {
    loaded ??= import("./graphql/index.ts").then((module) => module.createGraphqlClassifier(site.graphqlUrl, names));
    return (await loaded)(request, context);
  };

  async function classify(request: SessionRequest, context: ClassifyContext) {
    if (isGraphql(request)) return classifyGraphql(request, context);
    const { service, skip } = serviceAt(site, request);
    const segments = request.segments.slice(skip);
    if (service === "api" || service === "uploads") return classifyRest(request, segments, context);
    return names.applyLeavingPushes(await BY_NAME[service](request, segments), context);
  }

  return {
    hosts: [...site.services.keys()],
    classify: async (request, context) => followingActions(manifest, await classify(request, context)),
    // GitHub's git endpoints refuse a bearer token.
    credentialHeaders: ({ token }, to) => ({
      authorization:
        serviceAt(site, to).service === "web" ? basicAuthorization("x-access-token", token) : `Bearer ${token}`,
    }),
    refusalReply(problem, request) {
      if (isGraphql(request)) return graphqlRefusal(problem);
      const { service } = serviceAt(site, request);
      return service === "api" || service === "uploads" ? jsonRefusal(problem) : gitRefusal(problem, request);
    },
    sessionSetup: (sealed) => ({
      env: {
        [site.enterpriseServer ? "GH_ENTERPRISE_TOKEN" : "GH_TOKEN"]: sealed,
        GH_HOST: site.host,
        GH_NO_UPDATE_NOTIFIER: "1",
        GH_TELEMETRY: "false",
      },
    }),
    identify: (client) => signedInUser(client, site.apiUrl),
    repositories: {
      repositoryKey: leadingOwnerAndName,
      describeRepository: (client, path) => describeRepository(client, connection.id, site.apiUrl, path),
      describeBranch: (client, path, branch, login) =>
        describeBranch(
          { client, apiUrl: site.apiUrl, forge: createForgeOperations(client, site) },
          path,
          branch,
          login,
        ),
    },
    forge: (client) => ({ ...createForgeOperations(client, site), ...createEvidenceSource(client, site) }),
    deviceFlow: deviceFlowAt(site),
    events: async () => (await import("./events.ts")).createEventSource(site),
    apps: createAppHost(site),
    people: () =>
      peopleLikeGitHub(site, { scope: "repo read:org", registerUrl: `${site.webUrl}/settings/applications/new` }),
  };
}
