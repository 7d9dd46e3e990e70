import { ciPathsOf } from "../manifests.ts";
import { ciPathMatcher } from "../meaning.ts";
import { manifest } from "./manifest.ts";

/** For a commit through the API, where nothing shows which actions the workflows use. */
export const isCiPath = ciPathMatcher([...ciPathsOf(manifest.id), "**/action.y*ml"]);
