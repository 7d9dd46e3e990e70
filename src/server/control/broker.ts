import { Approvals } from "../../broker/approvals.ts";
import { authorityInForce } from "../../broker/authority.ts";
import { Enrolments } from "../../broker/enrolments.ts";
import { Intents } from "../../broker/intents.ts";
import { MergeDriver } from "../../broker/merge/driver.ts";
import { MergeRequests } from "../../broker/merge/requests.ts";
import { Passkeys } from "../../broker/passkeys.ts";
import { ANSWER } from "../../gate/answer.ts";
import { reviewKeyOf } from "../../gate/review-verdict.ts";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { reviewSigningKey } from "../../identity/review-key.ts";
import { type Authority, atLeast } from "../../policy/authority.ts";
import { Ledger } from "../../review/ledger/ledger.ts";
import { Publisher } from "../../review/publish/publisher.ts";
import { Dashboard } from "../dashboard/dashboard.ts";
import type { Replicas } from "../replicas/replicas.ts";
import type { Accounts } from "./accounts.ts";
import { Actors } from "./actors.ts";
import { limitsOf } from "./member-limits.ts";

/** Everything that stands between a write and the forge. */
export interface Broker {
  actors: Actors;
  approvals: Approvals;
  enrolments: Enrolments;
  page: Dashboard;
  intents: Intents;
  merges: MergeRequests;
  driver: MergeDriver;
  ledger: Ledger;
  publisher: Publisher;
  /** The public key of this installation's reviews, as `gate.review_keys` lists it. */
  reviewKey: string;
  authority(owner: string): Promise<Authority>;
  /** How long a change must have been quiet, unless the command says. */
  settleMs(): number;
  /** Where a person can see an approval, or a batch of them, in a browser. */
  linkTo(...approvalIds: string[]): Promise<string | undefined>;
  signAnswer(to: string, text: string): string;
}

export function createBroker(
  accounts: Accounts,
  replicas: Replicas,
  dataKey: Buffer,
  { publicUrl }: { publicUrl: string | undefined },
  bug: (error: unknown) => void,
): Broker {
  const { store, config } = accounts;
  const node = replicas.id;
  const signingKey = reviewSigningKey(dataKey);
  const reviewKey = reviewKeyOf(signingKey);
  const actors = new Actors(accounts, dataKey, reviewKey);
  const ledger = new Ledger(store, node);
  const approvals = new Approvals(store);
  const intents = new Intents(store.intents, node);
  const authority = async (owner: string) =>
    atLeast(
      await authorityInForce(store.people, owner, config.lastGood().authority),
      (await limitsOf(store, owner))?.authority,
    );
  const settleMs = () => config.lastGood().settle_seconds * 1000;
  const driver = new MergeDriver({
    ...{ node, merges: store.merges, intents, approvals, authority, bug },
    servers: replicas.shared ? async () => (await replicas.live()).map(({ id }) => id) : undefined,
    tellOthers: (id) => replicas.tell("merge", id),
    park: (actor) => actors.park(actor),
    revive: (parked) => actors.revive(parked),
  });
  const passkeys = new Passkeys(store);
  const enrolments = new Enrolments(store, passkeys, authority);
  const { owner } = LOCAL_PERSON;
  const page = new Dashboard({ owner, approvals, passkeys, enrolments, bug }, dataKey, publicUrl);
  return {
    enrolments,
    page,
    actors,
    approvals,
    intents,
    merges: new MergeRequests({ driver, approvals, authority, settleMs }),
    driver,
    ledger,
    publisher: new Publisher({ ledger, intents, signingKey, approvals, authority }),
    reviewKey,
    authority,
    settleMs,
    signAnswer: (to, text) => ANSWER.sign({ to }, text, signingKey),
    linkTo: (...ids) => page.linkTo(ids),
  };
}
