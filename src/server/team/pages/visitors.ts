import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { decrypt, encrypt } from "../../../identity/cipher.ts";
import type { Member } from "../../../identity/principal.ts";
import type { Services } from "../../api/context.ts";
import { PAGE_KEY_FIELD } from "../../api/protocol.ts";
import { browserSecretIn, cookiePrefixAt, pageKeyFor, SIGNED_IN } from "../browsers.ts";
import { holderOf } from "../callers.ts";
import { daysFromNow } from "../device-codes.ts";
import { ATTEMPT_LASTS_MS, type Attempt } from "../sign-in-flow.ts";

export type PageEnv = { Bindings: HttpBindings; Variables: { member: Member } };

export type Visit = Context<PageEnv>;

const BROWSER_DAYS = 14;
const ATTEMPT = "purser-attempt";

/** What browsers are known by: their cookies. */
export class Visitors {
  readonly #services: Services;
  readonly #prefix: "host" | undefined;

  constructor(services: Services) {
    this.#services = services;
    this.#prefix = cookiePrefixAt(services.team.requireServer());
  }

  /** By the cookie alone, which is all that a link can bring. Enough to be shown a page, and not to act or read. */
  holder(c: Context) {
    return holderOf(this.#services, "browser", getCookie(c, SIGNED_IN, this.#prefix));
  }

  /** A browser that has lost the page's key loses its cookie too, so that it is asked to sign in. */
  async hasPageKey(c: Visit): Promise<boolean> {
    const { team } = this.#services;
    const inForm = new URLSearchParams(await c.req.text()).get(PAGE_KEY_FIELD) ?? undefined;
    if (browserSecretIn(c.env.incoming.headers, team.requireServer(), team.parts.key, inForm)) return true;
    deleteCookie(c, SIGNED_IN, { prefix: this.#prefix });
    return false;
  }

  /** Gives the page's key. */
  async signIn(c: Visit, { owner }: Member): Promise<string> {
    const expires_at = daysFromNow(BROWSER_DAYS);
    await this.#forget(c);
    const { secret } = await this.#services.accounts.store.memberKeys.add({
      owner,
      kind: "browser",
      name: "a browser",
      expires_at,
    });
    this.#set(c, SIGNED_IN, secret, expires_at);
    return pageKeyFor(this.#services.team.parts.key, secret);
  }

  async signOut(c: Visit): Promise<void> {
    await this.#forget(c);
    deleteCookie(c, SIGNED_IN, { prefix: this.#prefix });
  }

  keepAttempt(c: Visit, attempt: Attempt): void {
    this.#set(c, ATTEMPT, encrypt(this.#services.team.parts.key, ATTEMPT, attempt), Date.now() + ATTEMPT_LASTS_MS);
  }

  takeAttempt(c: Visit): Attempt | undefined {
    const kept = deleteCookie(c, ATTEMPT, { prefix: this.#prefix });
    return kept ? decrypt<Attempt>(this.#services.team.parts.key, ATTEMPT, kept) : undefined;
  }

  async #forget(c: Visit): Promise<void> {
    const keys = this.#services.accounts.store.memberKeys;
    const key = await keys.find("browser", getCookie(c, SIGNED_IN, this.#prefix) ?? "");
    if (!key) return;
    await keys.remove({ id: key.id });
    // A terminal that another tab has open ends with it.
    this.#services.team.emit("changed");
  }

  #set(c: Visit, name: string, value: string, until: number): void {
    setCookie(c, name, value, { prefix: this.#prefix, httpOnly: true, sameSite: "Lax", expires: new Date(until) });
  }
}
