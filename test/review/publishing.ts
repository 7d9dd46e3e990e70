import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect } from "vitest";
import { Approvals } from "../../src/broker/approvals.ts";
import { actionEntry } from "../../src/broker/audit-entries.ts";
import { Intents } from "../../src/broker/intents.ts";
import { reviewSubjectOf } from "../../src/gate/review-verdict.ts";
import { unlock } from "../../src/identity/data-key.ts";
import { LOCAL_PERSON } from "../../src/identity/principal.ts";
import { reviewSigningKey } from "../../src/identity/review-key.ts";
import { Ledger } from "../../src/review/ledger/ledger.ts";
import { Publisher } from "../../src/review/publish/publisher.ts";
import { actingInPerson } from "../../src/server/control/actors.ts";
import { openStore } from "../../src/store/open.ts";
import { forgeAt } from "../contracts/forge.ts";
import { cleanUp } from "../support/clean-up.ts";
import { mergingOnGitHub, REPOSITORY, startMergingGitea } from "../support/merging.ts";
import { outputOf } from "../support/processes.ts";
import { cart, codeOf, FAULT, result } from "./findings.ts";

/**
 * A change that adds the fault to cart.js, and a ledger and publisher on the store and key of the developer's daemon.
 * So findings are given by the test, and the gate, merges and sessions are the product's own.
 */
async function publishing(world, { provider, host, path, tokenOf, resolve, reply }) {
  const { user } = world;
  const { owner } = LOCAL_PERSON;
  const token = await tokenOf("developer");
  const forge = forgeAt(provider, host, token);
  const base = { "cart.js": cart() };
  let files = {};
  const commit = async (branch, next) => {
    const git = (script) => outputOf(user.sh(script, { cwd: "project" }));
    await git(`git checkout -qB ${branch} && rm -f *.js`);
    for (const [name, text] of Object.entries(next)) user.write(`project/${name}`, text);
    await git(
      `git add -A && git commit -qm Edit && git push -q https://developer:${token}@${host}/${path}.git ${branch}`,
    );
    files = next;
    return git("git rev-parse HEAD");
  };
  const baseCommit = await commit("main", base);
  await commit("topic", { "cart.js": cart(FAULT) });
  const on = await forge.openChange(path, { head: { path, branch: "topic" }, base: "main", title: "Sum", text: "" });
  await world.check("topic", "success");

  const store = await openStore({ file: join(user.purserHome, "purser.db") });
  cleanUp(() => store.close());
  const signingKey = reviewSigningKey((await unlock(store.dataKey, {}, user.purserHome)).key);
  const actor = {
    ...{ ...actingInPerson(owner, host, [path], {}), forge, login: "developer" },
    audit: (action, decision, reason) =>
      store.audit.append([actionEntry({ owner }, host, action, { decision, reason, actor: "developer" })]),
  };
  actor.grant.mode = "review";
  const settings = { authority: "sensitive" };
  const ledger = new Ledger(store, "test");
  const publisher = new Publisher({
    approvals: new Approvals(store),
    authority: async () => settings.authority,
    ledger,
    signingKey,
    intents: new Intents(store.intents, "test", async () => {}),
  });

  /** Fixes what a pass looks at. It is recorded and published later. */
  async function start(findings, { fixed = [], ...fields } = {}) {
    const { repository, change, head } = reviewSubjectOf(await forge.change(on));
    const subject = { change: { repository, change }, base: { branch: "main", commit: baseCommit }, head };
    const pass = { id: randomUUID(), startedAt: Date.now(), fixed, result: result(subject, findings, fields) };
    const code = await codeOf(base, files);
    return {
      record: (as = owner) => ledger.record(as, pass, code),
      publish: (options = {}, as = actor) => publisher.publish(as, on, subject, options),
    };
  }

  return {
    ...{ ...world, forge, on, path, actor, store, settings, start, resolve, reply },
    as: async (login) => forgeAt(provider, host, await tokenOf(login)),
    known: async () => ledger.before(actor, await forge.change(on)),
    async review(findings, fields = {}) {
      const pass = await start(findings, fields);
      await pass.record();
      return pass.publish();
    },
    async push(next) {
      const head = await commit("topic", next);
      await expect.poll(async () => (await forge.change(on)).head.commit).toBe(head);
      await world.check("topic", "success");
    },
    async posted() {
      const [reviews, threads, comments] = await Promise.all([
        forge.reviews(on),
        forge.threads(on),
        forge.comments(on),
      ]);
      return { reviews, threads, comments, counts: [reviews.length, threads.length, comments.length] };
    },
    async gate(env = {}) {
      const { stdout, stderr } = await user.purser(["gate", String(on.number), "--json"], { cwd: "project", env });
      const { verdict, reasons } = JSON.parse(stdout || stderr);
      return [verdict, ...new Set(reasons.map(({ code }) => code))].join(" ");
    },
    setPolicy: (text) => world.addToBase("purser.toml", `[gate]\n${text}\n`),
  };
}

export async function publishingOnGitHub() {
  const world = await mergingOnGitHub();
  const { github } = world;
  github.addCollaborator(REPOSITORY, "reader", "read");
  const record = (thread) => world.pull(1).threads.find(({ comments }) => comments[0].body === thread.comments[0].text);
  const addToBase = (name, text) => github.commit(REPOSITORY, { branch: "main", files: { [name]: text } });
  return publishing(
    { ...world, addToBase },
    {
      ...{ provider: "github", host: "github.com", path: REPOSITORY, tokenOf: (login) => github.addToken(login) },
      resolve: (thread, login) => github.resolveThread(record(thread), login),
      reply: (thread, author, body) => github.addReply(record(thread), { author, body }),
    },
  );
}

export async function startPublishingGitea() {
  const next = await startMergingGitea();
  let people: Promise<unknown>;
  return async function publishingOnGitea() {
    const world = await next();
    const { gitea, repository: path } = world;
    people ??= Promise.all(["colleague", "reader"].map(gitea.createUser));
    await people;
    await gitea.addCollaborator(path, "colleague");
    await gitea.addCollaborator(path, "reader", "read");
    return publishing(
      { ...world, addToBase: (name, text) => gitea.addFile(path, name, text) },
      {
        ...{ provider: "gitea", host: gitea.host, path, tokenOf: gitea.createToken },
        resolve: (thread, login) => gitea.resolveThread(path, thread.id, login),
        async reply(thread, login, content) {
          const [{ id }] = await world.api("GET", "/pulls/1/reviews");
          const place = { origin: "timeline", side: "proposed", line: thread.line, path: thread.file };
          await gitea.submitForm(login, `${path}/pulls/1/files/reviews/comments`, {
            ...place,
            content,
            reply: id,
            single_review: true,
          });
        },
      },
    );
  };
}
