import { createHash, randomBytes } from "node:crypto";
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from "@simplewebauthn/server";
import { Failure, messageOf } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";
import type { Passkey, PeopleStore } from "../store/people.ts";
import type { TicketStore } from "../store/tickets.ts";

const CHALLENGE_LASTS_MS = 5 * 60_000;

const library = () => import("@simplewebauthn/server");

/** One person's use of a passkey on one page. */
export interface Ceremony {
  owner: string;
  origin: string;
  /** What the signature says yes to, such as the digest of a batch of approvals. */
  subject: string;
}

/** WebAuthn, always with user verification. A challenge is a nonce and a hash of its ceremony, and is good once. */
export class Passkeys {
  readonly #people: PeopleStore;
  readonly #tickets: TicketStore;

  constructor({ people, tickets }: { people: PeopleStore; tickets: TicketStore }) {
    this.#tickets = tickets;
    this.#people = people;
  }

  async signingOptions(ceremony: Ceremony) {
    return (await library()).generateAuthenticationOptions({
      rpID: new URL(ceremony.origin).hostname,
      allowCredentials: (await this.#people.passkeys(ceremony.owner)).map(({ id }) => ({ id })),
      challenge: await this.#challenge(ceremony),
      timeout: CHALLENGE_LASTS_MS,
      userVerification: "required",
    });
  }

  /** Resolves to the passkey that signed. */
  async verify(ceremony: Ceremony, response: AuthenticationResponseJSON): Promise<Passkey> {
    const passkey = (await this.#people.passkeys(ceremony.owner)).find(({ id }) => id === response.id);
    if (!passkey) throw notAccepted("it is not one of yours");
    const { verified, authenticationInfo } = await (await library())
      .verifyAuthenticationResponse({
        response,
        credential: { ...passkey, publicKey: Buffer.from(passkey.publicKey, "base64url") },
        ...this.#expectations(ceremony),
      })
      .catch((error: unknown) => Promise.reject(notAccepted(messageOf(error))));
    if (!verified) throw notAccepted("its signature is wrong");
    await this.#people.countUse(ceremony.owner, passkey.id, authenticationInfo.newCounter);
    return passkey;
  }

  async creationOptions(ceremony: Ceremony, name: string) {
    return (await library()).generateRegistrationOptions({
      rpName: "Purser",
      rpID: new URL(ceremony.origin).hostname,
      userName: `Purser (${name})`,
      excludeCredentials: (await this.#people.passkeys(ceremony.owner)).map(({ id }) => ({ id })),
      challenge: await this.#challenge(ceremony),
      timeout: CHALLENGE_LASTS_MS,
      authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
    });
  }

  /** Resolves to the new passkey, which is not yet stored. */
  async verifyCreation(ceremony: Ceremony, name: string, response: RegistrationResponseJSON): Promise<Passkey> {
    const { registrationInfo } = await (await library())
      .verifyRegistrationResponse({ response, ...this.#expectations(ceremony) })
      .catch((error: unknown) => Promise.reject(notAccepted(messageOf(error))));
    if (!registrationInfo) throw notAccepted("its signature is wrong");
    const { id, publicKey, counter } = registrationInfo.credential;
    return { id, name, publicKey: Buffer.from(publicKey).toString("base64url"), counter, createdAt: Date.now() };
  }

  async #challenge(ceremony: Ceremony): Promise<Uint8Array<ArrayBuffer>> {
    const challenge = Buffer.concat([randomBytes(16), hashOf(ceremony)]);
    await this.#tickets.add(
      "challenge",
      challenge.toString("base64url"),
      { owner: ceremony.owner },
      CHALLENGE_LASTS_MS,
    );
    return new Uint8Array(challenge);
  }

  #expectations(ceremony: Ceremony) {
    return {
      expectedOrigin: ceremony.origin,
      expectedRPID: new URL(ceremony.origin).hostname,
      requireUserVerification: true,
      expectedChallenge: async (signed: string) => {
        if (!Buffer.from(signed, "base64url").subarray(16).equals(hashOf(ceremony)))
          throw new Error("it signed for something else");
        if (await this.#tickets.take("challenge", signed)) return true;
        throw new Error("its signature is too old, or has been used");
      },
    };
  }
}

function hashOf({ owner, origin, subject }: Ceremony): Buffer {
  return createHash("sha256")
    .update(JSON.stringify([owner, origin, subject]))
    .digest();
}

function notAccepted(why: string): Failure {
  return new Failure({
    code: "passkey-not-accepted",
    message: `The passkey was not accepted: ${printable(why).replace(/\.$/, "")}.`,
    fix: "Try again.",
  });
}
