import { judge } from "../../src/gate/judge.ts";

let made = 0;

/** A new repository in the project "My Shop", with an open pull request from `topic`, whose policies `before` sets. */
export function seedPull(azure, { before = (_path) => {}, ...fields } = {}) {
  const path = `acme/my shop/app-${++made}`;
  azure.addRepository(`Acme/My Shop/App-${made}`, { members: { colleague: "contributor", lead: "contributor" } });
  azure.commit(path, { branch: "topic", from: "main", files: { "topic.txt": "one\ntwo\nthree\n" } });
  before(path);
  const pull = azure.addPullRequest(path, { head: "topic", ...fields });
  return {
    ...{ path, pull, change: { path, number: pull.id }, url: `${azure.cloneUrl(path)}/pullrequest/${pull.id}` },
    policy: (kind, settings?) => azure.addPolicy(path, kind, settings),
    push: (author?) => azure.commit(path, { branch: "topic", files: { "later.txt": `${pull.headSha}\n` }, author }),
    vote: (login, vote, more = {}) => azure.setReviewer(pull, login, { vote, ...more }),
    status: (name, state, more = {}) => azure.addPullStatus(pull, { name, state, ...more }),
    finish: (result, steps?) => azure.finishBuild(pull.builds.at(-1), result, steps),
  };
}

/** `outcome` is the verdict and then its reasons' codes. */
export async function verdictOn(forge, change, unattended = false) {
  const verdict = judge(await forge.evidence(change), { unattended });
  return { ...verdict, outcome: [verdict.verdict, ...verdict.reasons.map(({ code }) => code)] };
}
