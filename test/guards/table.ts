// The guards that keep the promises in docs/security.md. scripts/guards removes each, to see that its test notices.

export interface Guard {
  name: string;
  file: string;
  /** What removes the guard, and breaks nothing else. `text` occurs once in the file. */
  edit: [text: string, replacement: string];
  /** Of a test or a suite. The start of the title is enough, and names the promise. */
  test: [file: string, title: string];
}

export const promiseOf = ({ test }: Guard) => /^promise (\d)/.exec(test[1])?.[1];

export function without({ name, file, edit: [text, replacement] }: Guard, source: string): string {
  const parts = source.split(text);
  if (parts.length === 2) return parts.join(replacement);
  throw new Error(`${file} holds \`${text}\` ${parts.length - 1} times. Update "${name}" in test/guards/table.ts.`);
}

export const GUARDS: Guard[] = [
  {
    name: "a reply's body is masked",
    file: "src/egress/forward.ts",
    edit: ["secrets && new StreamMask(secrets)", "undefined"],
    test: ["test/e2e/credentials.test.ts", "promise 1: what comes back"],
  },
  {
    name: "a held reply's body is masked",
    file: "src/egress/forward.ts",
    edit: ["secrets.mask(body)", "body"],
    test: ["test/e2e/credentials.test.ts", "promise 1: what comes back"],
  },
  {
    name: "a WebSocket's frames are masked",
    file: "src/egress/websocket.ts",
    edit: ["server.pipe(masking(secrets))", "server"],
    test: ["test/e2e/proxy.test.ts", "promise 1: carries a WebSocket"],
  },
  {
    name: "a reply's headers are masked",
    file: "src/egress/headers.ts",
    edit: ["secrets.maskText(text)", "text"],
    test: ["test/e2e/credentials.test.ts", "promise 1: what comes back"],
  },
  {
    name: "a token split between chunks is masked",
    file: "src/egress/mask.ts",
    edit: ["this.#secrets.startAtEnd(bytes)", "0"],
    test: ["src/egress/mask.test.ts", "promise 1: however a stream is cut"],
  },
  {
    name: "a host's certificate is checked",
    file: "src/platform/upstream.ts",
    edit: ["rejectUnauthorized: true", "rejectUnauthorized: false"],
    test: ["test/e2e/credentials.test.ts", "promise 1: a host with an untrusted certificate"],
  },
  {
    name: "credential files in tools' folders are covered",
    file: "src/sandbox/tools.ts",
    edit: ["stat && !needed", "false"],
    test: ["test/e2e/sandbox.test.ts", "promise 1: keys, tool credentials"],
  },
  {
    name: "--env takes no credential that Purser holds",
    file: "src/sessions/variables.ts",
    edit: ["if (held)", "if (false)"],
    test: ["test/e2e/ports.test.ts", "promise 1: --env refuses"],
  },
  {
    name: "a read outside the grant is a stranger's",
    file: "src/policy/decide.ts",
    edit: ["access ? AS_ACCOUNT : AS_STRANGER", "AS_ACCOUNT"],
    test: ["test/policy/reach.test.ts", "promise 2: the credential goes only to granted"],
  },
  {
    name: "a write outside the grant is refused",
    file: "src/policy/decide.ts",
    edit: ["if (!access) return", "if (false) return"],
    test: ["test/policy/reach.test.ts", "promise 2: the credential goes only to granted"],
  },
  {
    name: "a stranger's read goes without the credential",
    file: "src/sessions/mediator.ts",
    edit: [" && decisions[0] !== AS_STRANGER", ""],
    test: ["test/e2e/credentials.test.ts", "promise 2: elsewhere a bare read"],
  },
  {
    name: "someone else's credential is refused",
    file: "src/sessions/mediator.ts",
    edit: ['offer === "foreign"', "false"],
    test: ["test/e2e/credentials.test.ts", "promise 2: a credential that is not"],
  },
  {
    name: "a tunnel's hello names its host",
    file: "src/egress/tunnel.ts",
    edit: ["name !== host", "false"],
    test: ["test/e2e/proxy.test.ts", "promise 2: a tunnel to one host"],
  },
  {
    name: "a host rule covers only its host",
    file: "src/policy/hosts.ts",
    edit: [" && namesHost(rule, to.host)", ""],
    test: ["test/policy/reach.test.ts", "promise 2: "],
  },
  {
    name: "another's branch takes an approval",
    file: "src/policy/branches.ts",
    edit: ['update.change === "create" || facts.created.includes(branch)', "true"],
    test: ["test/policy/branches.test.ts", "promise 2: an allowed push is to a branch"],
  },
  {
    name: "GraphQL replies are filtered",
    file: "src/providers/github/graphql/index.ts",
    edit: ["filterReply(body, plan, filtering, tools)", "body"],
    test: ["test/github/graphql-reads.test.ts", "promise 2: nothing private outside the grant"],
  },
  {
    name: "a child is held within its parent",
    file: "src/server/control/plan-grant.ts",
    edit: ["excessOver(parent, child)", "[]"],
    test: ["src/server/control/plan-grant.test.ts", "promise 3: cannot have"],
  },
  {
    name: "a child's hosts are compared",
    file: "src/policy/subset.ts",
    edit: ["!rulesCover(parent.hosts, wanted)", "false"],
    test: ["test/policy/subset.test.ts", "promise 3: a child can do nothing"],
  },
  {
    name: "a child's named branches are compared",
    file: "src/policy/subset.ts",
    edit: ["!parent.namedBranches.includes(wanted)", "false"],
    test: ["test/policy/subset.test.ts", "promise 3: a child can do nothing"],
  },
  {
    name: "a lease lapses",
    file: "src/sessions/lease-keeper.ts",
    edit: ["this.age < 1", "this.age < Infinity"],
    test: ["src/sessions/lease-keeper.test.ts", "promise 3: cut off from the control half"],
  },
  {
    name: "a lease is shorter than a minute",
    file: "src/server/control/leases.ts",
    edit: ["validForMs: LEASE_MS", "validForMs: Infinity"],
    test: ["src/server/control/leases.test.ts", "promise 3: a lease"],
  },
  {
    name: "a child lives no longer than its ancestors",
    file: "src/server/control/leases.ts",
    edit: ["isLive(record.parent, family)", "true"],
    test: ["src/server/control/leases.test.ts", "promise 3: a session"],
  },
  {
    name: "children stop with their parent",
    file: "src/sessions/runner.ts",
    edit: ["record.parent === id && !access.keeper.ended", "false"],
    test: ["src/sessions/runner.test.ts", "promise 3: a session's end takes"],
  },
  {
    name: "Purser's own write is audited first",
    file: "src/broker/intents.ts",
    edit: ["await intent.audit();", ""],
    test: ["test/store/intents.test.ts", "promise 4: nothing is sent"],
  },
  {
    name: "Purser's own write meets policy",
    file: "src/broker/own-writes.ts",
    edit: ['decision.outcome === "refuse"', "false"],
    test: ["test/store/intents.test.ts", "promise 4: Purser's own write"],
  },
  {
    name: "Purser's own write names its authority in the audit",
    file: "src/broker/own-writes.ts",
    edit: ['actor.audit(action, "allow", reason)', "Promise.resolve()"],
    test: ["test/store/intents.test.ts", "promise 4: Purser's own write"],
  },
  {
    name: "a tool's write goes to the broker",
    file: "src/sessions/mediator.ts",
    edit: ["actions.some(hasEffect) && decisions", "false && decisions"],
    test: ["test/e2e/git.test.ts", "promise 4: a session pushes to its own branches"],
  },
  {
    name: "a tool's write is audited",
    file: "src/server/control/authorize.ts",
    edit: ["await accounts.store.audit.append(", "Array.of("],
    test: ["test/e2e/git.test.ts", "promise 4: a session pushes to its own branches"],
  },
  {
    name: "a merge needs a ready verdict",
    file: "src/broker/merge/clearance.ts",
    edit: ['verdict.verdict !== "ready"', "false"],
    test: ["src/broker/merge/clearance.test.ts", "promise 5: when"],
  },
  {
    name: "a merge needs two snapshots that agree",
    file: "src/broker/merge/clearance.ts",
    edit: ["agreed && ms === 0", "ms === 0"],
    test: ["src/broker/merge/clearance.test.ts", "promise 5: when"],
  },
  {
    name: "a merge stops when its head moves",
    file: "src/broker/merge/order.ts",
    edit: ["change.head.commit !== order.head", "false"],
    test: ["src/broker/merge/clearance.test.ts", "promise 5: when"],
  },
  {
    name: "a merge stops when its base changes",
    file: "src/broker/merge/order.ts",
    edit: ["change.base.branch !== order.base", "false"],
    test: ["src/broker/merge/clearance.test.ts", "promise 5: when"],
  },
  {
    name: "an approval is for one head and base",
    file: "src/broker/effects.ts",
    edit: ["target, base, heads, method, text, request]", "target, method, text, request]"],
    test: ["test/store/approvals.test.ts", "promise 5: a change to any field"],
  },
  {
    name: "a session cannot confirm its own merge",
    file: "src/broker/merge/requests.ts",
    edit: ["!confirmed || actor.session ||", "!confirmed ||"],
    test: ["test/store/merges.test.ts", "promise 5: a session's own yes"],
  },
  {
    name: "a waiting merge keeps needing authority",
    file: "src/broker/merge/waiting.ts",
    edit: ["if (withdrawn) return", "if (false) return"],
    test: ["test/store/merges.test.ts", "promise 5: raising authority"],
  },
  {
    name: "a tool's merge is never forwarded",
    file: "src/sessions/mediator.ts",
    edit: ["if (meaning.merge)", "if (false)"],
    test: ["test/e2e/merge-routes.test.ts", "promise 5: in a session, every route"],
  },
  {
    name: "GitHub's merge is pinned",
    file: "src/providers/github/forge/merging.ts",
    edit: ["sha: head,", ""],
    test: ["test/e2e/merge.test.ts", "promise 5: a push in the instant"],
  },
  {
    name: "GitLab's merge is pinned",
    file: "src/providers/gitlab/forge/merging.ts",
    edit: ["sha: order.head, ", ""],
    test: ["test/e2e/gitlab-forge.test.ts", "promise 5: a push in the instant"],
  },
  {
    name: "Gitea's merge is pinned",
    file: "src/providers/gitea/forge/index.ts",
    edit: [", head_commit_id: head", ""],
    test: ["test/e2e/forge-contract.test.ts", "promise 5: a head that moved"],
  },
  {
    name: "the default branch takes no push",
    file: "src/policy/branches.ts",
    edit: ["branch.toLowerCase() === facts.defaultBranch.toLowerCase()", "false"],
    test: ["test/policy/branches.test.ts", "promise 5: nothing but its exact name"],
  },
  {
    name: "a doubt is not ready",
    file: "src/gate/judge.ts",
    edit: ['reasons.length > 0 ? "unknown" : "ready"', '"ready"'],
    test: ["src/gate/judge.test.ts", "promise 6: unknown when"],
  },
  {
    name: "a list that is cut short is a doubt",
    file: "src/gate/findings.ts",
    edit: [" && items.length === total", ""],
    test: ["src/gate/judge.test.ts", "promise 6: unknown when"],
  },
  {
    name: "a method override is refused",
    file: "src/egress/request.ts",
    edit: ["OVERRIDES.some((name) => name in headers)", "false"],
    test: ["src/egress/request.test.ts", "promise 6: a request with"],
  },
  {
    name: "an ambiguous path is refused",
    file: "src/egress/request.ts",
    edit: ["AMBIGUOUS_SEGMENT.test(part)", "false"],
    test: ["src/egress/request.test.ts", "promise 6: a path that is accepted"],
  },
  {
    name: "an alert does not hide a TLS hello",
    file: "src/egress/tls-hello.ts",
    edit: ["bytes[0] === ALERT_RECORD", "false"],
    test: ["src/egress/tls-hello.test.ts", "promise 6: a warning before the hello"],
  },
  {
    name: "a push's ref names are checked",
    file: "src/git/receive-pack.ts",
    edit: ["!isRefName(ref)", "false"],
    test: ["src/git/receive-pack.test.ts", "promise 6: with"],
  },
  {
    name: "an unlisted route is not taken for a read",
    file: "src/providers/rest/classifier.ts",
    edit: ["granted && !route", "false"],
    test: ["test/fuzz/requests.test.ts", "promise 6: a route that no table lists"],
  },
  {
    name: "a branch of unknown standing is not free",
    file: "src/policy/branches.ts",
    edit: ['facts.startStanding === "free"', '["free", "unknown"].includes(facts.startStanding)'],
    test: ["test/policy/branches.test.ts", "promise 6: a fact that cannot be read"],
  },
  {
    name: "a review's signature is verified",
    file: "src/gate/signed-text.ts",
    edit: ["genuine ?", "true ?"],
    test: ["src/gate/review-verdict.test.ts", "promise 7: look-alikes"],
  },
  {
    name: "a review's key is a known one",
    file: "src/gate/signed-text.ts",
    edit: ["!keys.includes(key) || ", ""],
    test: ["src/gate/review-verdict.test.ts", "promise 7: look-alikes"],
  },
  {
    name: "the gate's policy comes from the base",
    file: "src/providers/gitea/evidence/index.ts",
    edit: ["readPolicyFile(path, base.sha)", "readPolicyFile(path, head.sha)"],
    test: ["test/e2e/gate-gitea.test.ts", "promise 7: policy comes from the base"],
  },
  {
    name: "purser.toml widens nothing unasked",
    file: "src/server/control/settings-layers.ts",
    edit: ["!(await trust.has(owner, hash))", "false"],
    test: ["test/e2e/settings.test.ts", "promise 7: one that widens"],
  },
  {
    name: "files that the host runs need a yes",
    file: "src/workspace/apply.ts",
    edit: ["!request.allowRunnable", "false"],
    test: ["test/workspace/apply.test.ts", "promise 7: the host runs nothing"],
  },
  {
    name: "a session's links are not followed",
    file: "src/workspace/no-follow.ts",
    edit: ["O_DIRECTORY | O_NOFOLLOW", "O_DIRECTORY"],
    test: ["src/workspace/no-follow.test.ts", "promise 7: no link is followed"],
  },
  {
    name: "a write that was cut off is read back, not repeated",
    file: "src/broker/intents.ts",
    edit: ['row.state === "sent" || row.state === "unknown"', "false"],
    test: ["test/store/intents.test.ts", "promise 8: after a crash in mid-write"],
  },
  {
    name: "only one server claims a write",
    file: "src/store/intents.ts",
    edit: ["{ owner, key, revision }))", "{ owner, key }))"],
    test: ["test/store/intents.test.ts", "promise 8: two servers"],
  },
  {
    name: "a write that is done is not sent again",
    file: "src/broker/intents.ts",
    edit: ['row.state === "done"', "false"],
    test: ["test/store/intents.test.ts", "promise 8: two servers"],
  },
  {
    name: "a server that lost a merge does not send it",
    file: "src/broker/merge/driver.ts",
    edit: ["if (!row) lost.abort();\n      else if (row.", "if (row && row."],
    test: ["test/store/merges.test.ts", "promise 8: a server that was given up"],
  },
  {
    name: "a merge in doubt waits for a person",
    file: "src/broker/merge/requests.ts",
    edit: ["!inDoubt && ", ""],
    test: ["test/store/merges.test.ts", "promise 8: an unattended write whose outcome"],
  },
  {
    name: "a killed daemon's sandboxes end with it",
    file: "src/sandbox/system-mounts.ts",
    edit: ['"--die-with-parent", ', ""],
    test: ["test/e2e/daemon.test.ts", "promise 8: a killed daemon"],
  },
  {
    name: "a refusal names the flag that lifts it",
    file: "src/policy/refusal.ts",
    edit: ["const advice = `allow it with ", 'const advice = "allow it."; void `'],
    test: ["test/policy/reach.test.ts", "promise 9: every refusal says why"],
  },
  {
    name: "a refusal advises no mode that the admins forbid",
    file: "src/policy/refusal.ts",
    edit: ["!widestMode || modeCovers(widestMode, needed)", "true"],
    test: ["src/policy/member-limits.test.ts", "promise 9: a refusal offers --mode"],
  },
  {
    name: "an API's refusal holds the fix",
    file: "src/providers/replies.ts",
    edit: ["sentenceOf(problem)", "problem.message"],
    test: ["test/fuzz/requests.test.ts", "promise 9: a refusal reaches"],
  },
  {
    name: "a push's refusal is in git's own format",
    file: "src/providers/smart-http/classify.ts",
    edit: [" && accept !== PUSH_RESULT", ""],
    test: ["test/e2e/git.test.ts", "promise 9: git prints a fault"],
  },
  {
    name: "a denied connection is summarised",
    file: "src/sessions/access.ts",
    edit: ["if (problem) this.refusals.add(problem);", ""],
    test: ["test/e2e/proxy.test.ts", "promise 9: a denied connection"],
  },
];
