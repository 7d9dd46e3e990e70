import { ciPathsOf } from "../../manifests.ts";
import { ciPathMatcher } from "../../meaning.ts";
import { classifierOf, type RestApi, type RestClassifier } from "../../rest/classifier.ts";
import { downloadClassifier } from "../../rest/downloads.ts";
import { unsupported } from "../../rest/refusals.ts";
import { RepositoryNames } from "../../rest/repository-names.ts";
import { RouteTable } from "../../rest/route-table.ts";
import { account, always } from "../../rest/rules.ts";
import {
  createsRepository,
  outsideRepositories,
  SHARED_HOST_ROUTES,
  SHARED_REPOSITORY_ROUTES,
} from "../../rest/shared-routes.ts";
import { manifest } from "../manifest.ts";
import { CONVERSATION_WRITES } from "./conversation-writes.ts";
import { isArmed } from "./merges.ts";
import { READS, searchIssues } from "./reads.ts";
import { REPOSITORY_WRITES } from "./repository-writes.ts";

/** In a commit through the API, nothing shows what the workflows use, and Gitea takes a reusable one from anywhere. */
const isCiPath = ciPathMatcher([...ciPathsOf(manifest.id), "**/*.{yml,yaml}"]);

const GITEA: RestApi = {
  dialect: { isCiPath, isArmed, draftsByTitle: true },
  hostRoutes: new RouteTable(SHARED_HOST_ROUTES, {
    "GET (version|settings/(api|attachment|repository|ui)|signing-key.(gpg|pub))": account,
    "GET (licenses|gitignore/templates|label/templates)(|/:name)": account,
    "GET repos/issues/search": searchIssues,
    "POST markup": always("read"),
    "POST repos/migrate": createsRepository,
    "WRITE (activitypub|admin|org|packages)/**": outsideRepositories,
  }),
  repositoryRoutes: new RouteTable(SHARED_REPOSITORY_ROUTES, READS, CONVERSATION_WRITES, REPOSITORY_WRITES),
};

/** Pass `names` to share what is known about renames with the provider's other routes. */
export function createApiClassifier(apiUrl: string, names = new RepositoryNames(apiUrl)): RestClassifier {
  const classify = classifierOf(GITEA, names);
  return (request, segments, context) => {
    if (request.headers.sudo !== undefined || request.query.has("sudo")) {
      throw unsupported(request, "`sudo` would act as another account", "Leave out the `sudo` header and parameter.");
    }
    return classify(request, segments, context);
  };
}

export const classifyWeb = downloadClassifier([
  ":owner/:name/(raw|media|archive)/*file",
  ":owner/:name/releases/download/*file",
  ":owner/:name/(pulls|commit)/:revision.(diff|patch)",
  // Gitea finds an attachment by its id alone, so a repository in the path proves nothing.
  "(|:anyOwner/:anyName/(|releases/|issues/|pulls/))attachments/:id",
]);
