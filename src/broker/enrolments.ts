import { randomBytes } from "node:crypto";
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from "@simplewebauthn/server";
import { Failure } from "../platform/failure.ts";
import type { Store } from "../store/open.ts";
import type { Ticket } from "../store/tickets.ts";
import { auditEntry } from "./audit-entries.ts";
import type { Ceremony, Passkeys } from "./passkeys.ts";

const ENROLMENT_LASTS_MS = 10 * 60_000;

/**
 * One-time links that add a passkey. The first passkey needs only the link. For any other, the challenge that creates
 * it is given only in reply to an existing passkey's signature, so a program that has the link still cannot add its own.
 */
export class Enrolments {
  readonly #store: Store;
  readonly #passkeys: Passkeys;
  readonly #pinAuthority: (owner: string) => Promise<unknown>;

  constructor(store: Store, passkeys: Passkeys, pinAuthority: (owner: string) => Promise<unknown>) {
    this.#store = store;
    this.#passkeys = passkeys;
    this.#pinAuthority = pinAuthority;
  }

  /** Resolves to the link's secret. */
  async begin(owner: string, wanted: string | undefined): Promise<{ token: string; name: string }> {
    const held = await this.#store.people.passkeys(owner);
    const isFree = (name: string) => !held.some((passkey) => passkey.name === name);
    const name = wanted ?? Array.from({ length: held.length + 1 }, (_, at) => `passkey-${at + 1}`).find(isFree) ?? "";
    if (!isFree(name)) {
      throw new Failure({
        code: "name-taken",
        message: `You already have a passkey called ${name}.`,
        fix: "Choose another name.",
      });
    }
    const token = randomBytes(16).toString("hex");
    const enrolment = { owner, name, known: held.map(({ id }) => id) };
    await this.#store.tickets.add("enrolment", token, enrolment, ENROLMENT_LASTS_MS);
    return { token, name };
  }

  async stateOf(token: string): Promise<"open" | "added" | "void"> {
    const { tickets, people } = this.#store;
    const { owner } = (await tickets.read("enrolment", token)) ?? {};
    const held = owner === undefined ? [] : await people.passkeys(owner);
    // Read again, since it may have made one of those meanwhile.
    const enrolment = await tickets.read("enrolment", token);
    if (!enrolment) return "void";
    if (held.some(({ id }) => id === enrolment.made)) return "added";
    return held.map(({ id }) => id).join() === enrolment.known.join() ? "open" : "void";
  }

  async describe(token: string): Promise<{ name: string; isFirst: boolean }> {
    const { name, known } = await this.#open(token);
    return { name, isFirst: known.length === 0 };
  }

  /** For the first passkey, how to create it. For another, how an existing one signs for it. */
  async firstStep(token: string, origin: string) {
    const { owner, name, known } = await this.#open(token);
    return known.length === 0
      ? this.#passkeys.creationOptions(creating(owner, origin, token), name)
      : this.#passkeys.signingOptions(vouching(owner, origin, token));
  }

  async vouch(token: string, origin: string, response: AuthenticationResponseJSON) {
    const enrolment = await this.#open(token);
    const { owner, name } = enrolment;
    const { name: vouchedBy } = await this.#passkeys.verify(vouching(owner, origin, token), response);
    await this.#store.tickets.revise("enrolment", token, { ...enrolment, vouchedBy });
    return this.#passkeys.creationOptions(creating(owner, origin, token), name);
  }

  async complete(token: string, origin: string, response: RegistrationResponseJSON): Promise<void> {
    const enrolment = await this.#open(token);
    const { owner, name, known, vouchedBy } = enrolment;
    const passkey = await this.#passkeys.verifyCreation(creating(owner, origin, token), name, response);
    // Noted first, so that whoever waits for the link never finds a new passkey with no link to account for it.
    await this.#store.tickets.revise("enrolment", token, { ...enrolment, made: passkey.id });
    // The level that the passkey will hold is the one in force as it arrives.
    await this.#pinAuthority(owner);
    if (!(await this.#store.people.addPasskey(owner, passkey, known))) throw linkIsVoid();
    const reason = vouchedBy ? `by passkey ${vouchedBy}` : "the first, by a one-time link";
    await this.#store.audit.append([auditEntry({ owner }, "add-passkey", name, { decision: "allow", reason })]);
  }

  async #open(token: string): Promise<Ticket<"enrolment">> {
    const enrolment = await this.#store.tickets.read("enrolment", token);
    if (enrolment && (await this.stateOf(token)) === "open") return enrolment;
    throw linkIsVoid();
  }
}

const creating = (owner: string, origin: string, token: string): Ceremony => ({
  ...{ owner, origin },
  subject: `create ${token}`,
});

const vouching = (owner: string, origin: string, token: string): Ceremony => ({
  ...{ owner, origin },
  subject: `vouch ${token}`,
});

export function linkIsVoid(): Failure {
  return new Failure({
    code: "link-void",
    message: "This link has been used, or has lapsed.",
    fix: "Run purser passkey add for a new one.",
  });
}
