import type { Server } from "node:http";
import { Failure, messageOf } from "../../platform/failure.ts";
import { approvalRoutes, type PageParts, type Site } from "./approval-routes.ts";
import { Links } from "./links.ts";
import { type Listening, listenOnLoopback } from "./loopback.ts";
import { type Opener, OwnBrowsers } from "./own-browsers.ts";

/** Gives out links to the dashboard. On this machine's loopback, nothing listens until one is wanted. */
export class Dashboard {
  readonly browsers = new OwnBrowsers();
  readonly #parts: PageParts;
  readonly #publicUrl: string | undefined;
  readonly #newServer = Promise.withResolvers<() => Server>();
  #listening: Promise<Listening> | undefined;

  constructor(parts: Omit<PageParts, "links">, dataKey: Buffer, publicUrl: string | undefined) {
    this.#publicUrl = publicUrl;
    this.#parts = { ...parts, links: new Links(dataKey) };
  }

  /** The site calls the API, which is built after this. */
  serveWith(newServer: () => Server): void {
    this.#newServer.resolve(newServer);
  }

  /** Signs in the browser that opens it, once. */
  async linkToEnter(opener: Opener): Promise<string> {
    return `${await this.#origin()}/#enter=${this.browsers.invite(opener)}`;
  }

  pathTo(ids: string[]): string {
    return this.#parts.links.pathTo(ids);
  }

  /** Undefined when the page cannot be started, which must not keep a terminal from approving. */
  async linkTo(ids: string[]): Promise<string | undefined> {
    const { approvals, owner, bug } = this.#parts;
    const isOperators = () => approvals.find(owner, ids[0] ?? "").then(Boolean, () => false);
    const origin = this.#publicUrl && !(await isOperators()) ? this.#publicUrl : await this.#origin().catch(bug);
    return origin ? origin + this.pathTo(ids) : undefined;
  }

  async linkToEnrolment(owner: string, token: string): Promise<string> {
    return `${(owner !== this.#parts.owner && this.#publicUrl) || (await this.#origin())}/enrol/${token}`;
  }

  /** A server shows everybody's approvals at its public URL, and its operator's on the loopback. */
  routesFor(site: Site) {
    return approvalRoutes(this.#parts, site);
  }

  async close(): Promise<void> {
    (await this.#listening?.catch(() => undefined))?.close();
  }

  async #origin(): Promise<string> {
    this.#listening ??= this.#newServer.promise.then(listenOnLoopback);
    try {
      return `http://localhost:${(await this.#listening).port}`;
    } catch (error) {
      this.#listening = undefined;
      throw new Failure({
        code: "page-unavailable",
        message: `The dashboard could not be started: ${messageOf(error)}.`,
        fix: "Check that this machine's loopback interface is up.",
      });
    }
  }
}
