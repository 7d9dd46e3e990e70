import { text } from "node:stream/consumers";
import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { shortId } from "../../git/object-id.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { forkPoint } from "../../review/code.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { PassingFailure } from "../engine/failures.ts";
import { addsLargeFiles, filesChanged } from "./history.ts";
import { runGitOptions } from "./repository.ts";
import type { Scene } from "./scene.ts";
import { runScript } from "./script.ts";
import type { RunRepository } from "./sessions.ts";
import type { Validation } from "./validation-result.ts";

export interface Destination {
  url: string;
  branch: string;
  /** The tip that the work was built on. Undefined for a branch that must not exist yet. */
  from: string | undefined;
}

export interface Push {
  repository: RunRepository;
  base: { branch: string; tip: string };
  /** Its commit is what is pushed. */
  validation: Validation;
  to: Destination;
  identity: SessionRecord["identity"];
}

export type Pushed =
  | { outcome: "pushed" }
  /** The same push goes through once this has been given. */
  | { outcome: "needs-approval"; approval: string }
  | { outcome: "held"; why: string };

/** Prints the branch's tip before and, if it was as expected, after. The lease closes the gap between the two. */
const PUSH = `url=$1 ref=refs/heads/$2 from=$3 commit=$4
tip() { listed=$(git ls-remote "$url" "$ref"); printf '%s\\n' "$listed" | while read -r id name; do [ "$name" != "$ref" ] || echo "$id"; done; }
now=$(tip)
if [ "$now" = "$from" ]; then
  git push -q --no-verify --force-with-lease="$ref:$from" "$url" "$commit:$ref" >&2 || true
  now=$(tip)
fi
echo "tip=$now"`;

/**
 * Pushes one validated commit with stock git, from a session in which nothing else has run. So the proxy inspects,
 * judges and audits it like any push, and a repeat finds that it is done.
 */
export async function push(scene: Scene, wanted: Push): Promise<Pushed> {
  const { repository, validation, to, identity } = wanted;
  const { commit } = validation;
  const why = await whyNot(scene, wanted);
  if (why) return { outcome: "held", why };

  // Starting on the branch, with its repository as the workbench, gives just the claim that the branch rule allows.
  const source = { ...repository.source, remotes: [{ name: "origin", url: to.url }], workbenchRemote: "origin" };
  let [printed, said] = ["", ""];
  await runScript(scene, {
    session: {
      ...{ name: "push", repository: { ...repository, source }, commit: undefined, branch: to.branch, identity },
      refs: { "refs/known/validated": commit },
      grant: { mode: "maintainer", repo: [to.url] },
    },
    command: ["sh", "-ec", PUSH, "sh", to.url, to.branch, to.from ?? "", commit],
    separateErrors: true,
    async read({ output, errors }) {
      [printed, said] = await Promise.all([text(output), text(errors)]);
    },
  });

  const branch = printable(to.branch);
  const tip = /^tip=(\w*)$/m.exec(printed)?.[1];
  const complaint = harmlessLine(said.replace(/^remote: */gm, ""), 800);
  if (tip === commit) return { outcome: "pushed" };
  if (tip === undefined) {
    const message = `The tip of ${branch} could not be read: ${complaint}`;
    throw new PassingFailure({ code: "push-failed", message, fix: "Put right what git reports." });
  }
  if (tip !== (to.from ?? "")) {
    const happened = tip === "" ? "was deleted" : to.from ? `moved to ${shortId(tip)}` : "was made by someone else";
    return { outcome: "held", why: `${branch} ${happened} meanwhile, and was left as it is.` };
  }
  const approval = /Approval (\w+) is pending/.exec(said)?.[1];
  if (approval) return { outcome: "needs-approval", approval };
  throw new Failure({
    code: "push-refused",
    message: `The push to ${branch} was refused: ${complaint}`,
    fix: "Put right what it reports, then retry the run.",
  });
}

async function whyNot(scene: Scene, { base, validation: { commit, outcome }, to }: Push): Promise<string | undefined> {
  const git = runGitOptions(scene);
  if (outcome === "failed") return "Validation fails.";
  if ((await filesChanged(await forkPoint(base, commit, git), commit, git)).length === 0)
    return `The work leaves nothing that differs from ${printable(base.branch)}.`;
  if (await addsLargeFiles(commit, [base.tip, ...(to.from ? [to.from] : [])], git))
    return "The work adds Git LFS files, whose content a run does not upload.";
  return undefined;
}
