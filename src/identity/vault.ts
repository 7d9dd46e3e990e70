import type { App, Tokens } from "../roles/app-host.ts";
import type { ChatAccount } from "../roles/chat.ts";
import type { OAuthClient } from "../roles/people-host.ts";
import type { Secret } from "../roles/provider.ts";
import type { CredentialKey, CredentialRow, CredentialStore } from "../store/credentials.ts";
import type { Loan } from "./borrowed.ts";
import { decrypt, encrypt } from "./cipher.ts";

/** A person's sign-in at one connection. */
export interface SignIn extends Tokens {
  login?: string;
  tenants?: Secret["tenants"];
  /** The app that it came through, which alone can renew or narrow it. Another may have been saved since. */
  app?: App;
  /** The server's application, where they signed in through it in a browser. It alone can renew the token. */
  application?: OAuthClient;
  /** Present for a subscription, whose tokens stay with the user's own agent. `token` is then empty. */
  loan?: Loan;
  /** The service account is the App itself, and has no token but those that the App makes. `token` is then empty. */
  isApp?: boolean;
  /** The forge has refused to renew it. */
  lost?: boolean;
  /** It came from the settings of one of the user's tools, and is used only while it is still there. */
  copied?: boolean;
  /** Where it may be sent. A connector's definition can be edited later, and must not lead the token elsewhere. */
  hosts: readonly string[];
}

/** How people sign in to a server through one forge. With no application, they bring a token. */
export interface Entrance {
  application?: OAuthClient;
  /** The team's part of a host that has tenants. */
  tenant?: string;
}

interface Contents {
  entrance: Entrance;
  account: SignIn;
  app: App;
  /** A chat service's bot, and when it was connected. */
  chat: ChatAccount & { since: number };
}

type Kind = keyof Contents;

export interface Opened<T> {
  row: CredentialRow;
  /** Undefined when the master key does not open it. */
  value: T | undefined;
}

/** Credentials at rest. They are under the data key. */
export class Vault {
  readonly #store: CredentialStore;
  readonly #key: Buffer;

  constructor(store: CredentialStore, key: Buffer) {
    this.#store = store;
    this.#key = key;
  }

  async read<K extends Kind>(owner: string, connection: string, kind: K): Promise<Opened<Contents[K]> | undefined> {
    const row = await this.#store.find({ owner, connection, kind });
    return row && this.#open(row);
  }

  async heldBy(owner: string): Promise<{ signIns: Opened<SignIn>[]; apps: Opened<App>[] }> {
    const rows = await this.#store.ownedBy(owner);
    const open = <K extends Kind>(kind: K) =>
      rows.filter((row) => row.kind === kind).map((row) => this.#open<Contents[K]>(row));
    return { signIns: open("account"), apps: open("app") };
  }

  async save<K extends Kind>(owner: string, connection: string, kind: K, value: Contents[K]): Promise<void> {
    const key = { owner, connection, kind };
    await this.#store.save(key, encrypt(this.#key, contextOf(key), value));
  }

  /** Leases the row for a renewal. Of all who try with the same row, on any server, one succeeds. */
  claim(row: CredentialRow, until: number): Promise<CredentialRow | undefined> {
    return this.#store.replace(row, { renewing_until: until });
  }

  /** Ends a claim. A sign-in or sign-out in the meantime wins. */
  async settle(claimed: CredentialRow, value: SignIn): Promise<void> {
    await this.#store.replace(claimed, {
      ciphertext: encrypt(this.#key, contextOf(claimed), value),
      renewing_until: null,
    });
  }

  remove(owner: string, connection: string, kind: Kind): Promise<boolean> {
    return this.#store.remove({ owner, connection, kind });
  }

  #open<T>(row: CredentialRow): Opened<T> {
    return { row, value: decrypt<T>(this.#key, contextOf(row), row.ciphertext) };
  }
}

function contextOf({ owner, connection, kind }: CredentialKey): string {
  return JSON.stringify([owner, connection, kind]);
}
