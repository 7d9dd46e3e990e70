import { parseRemoteUrl } from "../../git/remote-url.ts";
import { borrow } from "../../identity/borrowed.ts";
import { forgeClient, type Link } from "../../identity/forge-client.ts";
import { SERVICE_OWNER } from "../../identity/principal.ts";
import { tenantOfRepository, withoutTenant, withTenant } from "../../identity/tenants.ts";
import type { SignIn } from "../../identity/vault.ts";
import { Failure, sentenceOf, usageFailure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import type { Environment } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import type { ActionName } from "../../policy/actions.ts";
import { webUrlOf } from "../../providers/base-path.ts";
import { DEFAULT_FORGE_HOST, manifestOf } from "../../providers/manifests.ts";
import { hostAgentFor, subscribedSpec } from "../../providers/registry.ts";
import type { App, AppHost, AppRequest, BrowserForm, DeviceCode, DeviceFlow, Tokens } from "../../roles/app-host.ts";
import type { OAuthClient } from "../../roles/people-host.ts";
import type { Connection, Secret } from "../../roles/provider.ts";
import type { Accounts } from "./accounts.ts";
import type { Entry } from "./directory.ts";
import { repositoryAt } from "./repository-names.ts";
import { resolveTarget, type Target, tenantNamedBy } from "./sign-in-target.ts";

export interface Options {
  connection: string;
  /** Where a person makes a token, if that is known. */
  tokenUrl?: string;
  /** The agent whose subscription can be used in place of a token. */
  subscription?: string;
  /** Absent when the provider has no apps. With `registration`, Purser cannot create one, and that says how a person does. */
  apps?: { saved: boolean; optIns: string[]; registration?: string };
}

export interface SignedIn {
  connection: string;
  /** The part of the host that the token is kept for, such as an organisation. */
  tenant?: string;
  login?: string;
  notes: string[];
}

export function readToken(typed: string): string {
  const token = bareSecret(typed);
  // A short one would be starred out wherever its letters happened to appear in a reply.
  if (!/^[ -~]{6,8000}$/.test(token)) {
    const message =
      token === ""
        ? "No token was given."
        : "That is not a token: one is a single line of at least 6 plain characters.";
    throw usageFailure(message, "Pass only the token on standard input.");
  }
  return token;
}

/** One person's signing in to one connection. */
export class SignInFlow {
  readonly #accounts: Accounts;
  readonly #owner: string;
  readonly #entry: Entry;
  readonly #link: Link;
  /** The one that the person named, on a host that has tenants. */
  readonly #tenant: string | undefined;

  static async for(accounts: Accounts, owner: string, target: Target, network: NetworkSettings): Promise<SignInFlow> {
    accounts.config.read();
    const entry = resolveTarget(target, await accounts.directory(owner));
    return new SignInFlow(accounts, owner, entry, network, tenantNamedBy(target.name)?.tenant);
  }

  private constructor(accounts: Accounts, owner: string, entry: Entry, network: NetworkSettings, tenant?: string) {
    this.#tenant = tenant;
    this.#accounts = accounts;
    this.#owner = owner;
    this.#entry = entry;
    this.#link = { connection: entry.connection, provider: entry.provider, upstream: accounts.upstreams.for(network) };
  }

  async options(): Promise<Options> {
    const { connection, provider } = this.#link;
    const { tokenPath, tenants } = manifestOf(connection.provider) ?? {};
    const within = tenants ? `/${this.#tenant ?? tenants.called.toUpperCase()}` : "";
    return {
      connection: connection.id,
      tokenUrl: tokenPath && webUrlOf(connection) + within + tokenPath,
      subscription: subscribedSpec(this.#entry.spec) && hostAgentFor(connection.id)?.title,
      apps: provider.deviceFlow && {
        saved: (await this.#savedApp()) !== undefined,
        optIns: [...(provider.apps?.optIns ?? [])],
        registration: provider.deviceFlow.registration,
      },
    };
  }

  /** `remoteUrl` is the repository that the person is standing in, for a host that can check a token no other way. */
  async withToken(typed: string, username: string | undefined, remoteUrl: string | undefined): Promise<SignedIn> {
    const token = readToken(typed);
    const remote = remoteUrl === undefined ? undefined : parseRemoteUrl(remoteUrl);
    const sample = this.#tenant ?? (remote && repositoryAt(remote, [this.#entry])?.path);
    return this.#complete({ token }, { login: username }, sample);
  }

  /** For somebody who has just signed in to a server with their account here. */
  withTokens(tokens: Tokens, application: OAuthClient | undefined): Promise<SignedIn> {
    return this.#complete(tokens, { application }, this.#tenant);
  }

  /** Records where the user's own agent keeps its sign-in. `checkout` is the repository that they are standing in. */
  async withSubscription(env: Environment, checkout: string | undefined): Promise<SignedIn> {
    const { id } = this.#link.connection;
    const [agent, hosts] = [hostAgentFor(id), subscribedSpec(this.#entry.spec)?.definition?.hosts];
    if (!agent || !hosts)
      throw usageFailure(`${id} cannot use a subscription.`, `Run purser login ${id} --with-token.`);
    const { loan, login } = await borrow(agent, env, checkout);
    await this.#accounts.vault.save(this.#owner, id, "account", { token: "", login, loan, hosts });
    await announce(this.#accounts, this.#owner, "sign-in", id, login);
    return { connection: id, login, notes: [agent.caution] };
  }

  creationForm(request: Omit<AppRequest, "optIns"> & { optIns: string[] }): BrowserForm {
    const { optIns } = this.#apps();
    const unknown = request.optIns.find((name) => !optIns.includes(name as ActionName));
    if (unknown)
      throw usageFailure(
        `${printable(unknown)} is not a permission that can be added.`,
        `--permit takes: ${optIns.join(", ")}.`,
      );
    return this.#apps().creationForm({ ...request, optIns: request.optIns as ActionName[] });
  }

  async finishCreation(code: string): Promise<{ installUrl: string; settingsUrl?: string; signedIn?: SignedIn }> {
    const app = await this.#apps().finishCreation(forgeClient(this.#link), code);
    await this.#saveApp(app);
    const signedIn = this.#owner === SERVICE_OWNER ? await this.#becomeApp(app) : undefined;
    return { installUrl: this.#apps().installUrl(app), settingsUrl: app.settingsUrl, signedIn };
  }

  /** A service account is the App itself, and so needs no person's token. */
  async #becomeApp(app: App): Promise<SignedIn> {
    const { connection, provider } = this.#link;
    const login = this.#apps().loginOf(app);
    await this.#accounts.vault.save(this.#owner, connection.id, "account", {
      token: "",
      login,
      isApp: true,
      hosts: provider.hosts,
    });
    await announce(this.#accounts, this.#owner, "sign-in", connection.id, login);
    return { connection: connection.id, login, notes: [] };
  }

  async startDevice(clientId: string | undefined): Promise<DeviceCode> {
    return this.#deviceFlow().start(forgeClient(this.#link), await this.#app(clientId));
  }

  async pollDevice(
    device: DeviceCode,
    clientId: string | undefined,
  ): Promise<{ signedIn?: SignedIn; intervalSeconds: number }> {
    const app = await this.#app(clientId);
    const poll = await this.#deviceFlow().poll(forgeClient(this.#link), app, device);
    if (!poll.tokens) return { intervalSeconds: poll.intervalSeconds };
    // A forge shows an App's keys only once, so a bare client id never takes their place.
    if (!(await this.#savedApp())?.privateKey) await this.#saveApp(app);
    return { signedIn: await this.#complete(poll.tokens, { app }, undefined), intervalSeconds: 0 };
  }

  async #complete(
    tokens: Tokens,
    extra: Pick<SignIn, "login" | "app" | "application">,
    sample: string | undefined,
  ): Promise<SignedIn> {
    const { connection, provider } = this.#link;
    const secret = { token: tokens.token, login: extra.login };
    const notes: string[] = [];
    const { login } = await provider
      .identify(
        forgeClient(this.#link, () => secret),
        secret,
        sample,
      )
      .catch((error: unknown) => {
        // A forge must answer, since that is how its address and kind are checked. A connector's are known.
        if (!(error instanceof Failure)) throw error;
        if (!this.#entry.spec.definition) throw asSignInProblem(error, connection);
        if (error.problem.code !== "unreachable") throw error;
        notes.push(`The token was stored unchecked. ${sentenceOf(error.problem)}`);
        return secret;
      });
    const { tenants } = manifestOf(connection.provider) ?? {};
    const tenant = tenants && sample && tenantOfRepository(sample);
    const held = (await this.#accounts.vault.read(this.#owner, connection.id, "account"))?.value;
    if (tenants && !tenant) notes.push(...aboutUnnamedTenant(connection.id, tenants.called, login, held));
    await this.#saveConnection();
    await this.#accounts.vault.save(this.#owner, connection.id, "account", {
      ...tokens,
      ...extra,
      login,
      ...(tenant && withTenant(held, tenant, { token: tokens.token, login })),
      hosts: provider.hosts,
    });
    await announce(this.#accounts, this.#owner, "sign-in", connection.id, login);
    return { connection: connection.id, tenant: tenant || undefined, login, notes };
  }

  async #saveConnection(): Promise<void> {
    if (!this.#entry.spec.definition) await this.#accounts.store.credentials.saveConnection(this.#link.connection);
  }

  async #saveApp(app: App): Promise<void> {
    await this.#saveConnection();
    await this.#accounts.vault.save(this.#owner, this.#link.connection.id, "app", app);
  }

  async #savedApp(): Promise<App | undefined> {
    return (await this.#accounts.vault.read(this.#owner, this.#link.connection.id, "app"))?.value;
  }

  async #app(clientId: string | undefined): Promise<App> {
    const saved = await this.#savedApp();
    const app = clientId && clientId !== saved?.clientId ? { clientId } : saved;
    if (app) return app;
    const { id } = this.#link.connection;
    const ways = this.#link.provider.apps ? "--create-app, --from-gh" : "--client-id";
    throw usageFailure(`There is no App for ${id} yet.`, `Run purser login ${id} with ${ways} or --with-token.`);
  }

  #apps(): AppHost {
    const { connection, provider } = this.#link;
    if (provider.apps) return provider.apps;
    const fix = `${this.#deviceFlow().registration} Give its id with --client-id.`;
    throw usageFailure(`Purser cannot create an App on ${connection.id}.`, fix);
  }

  #deviceFlow(): DeviceFlow {
    const { connection, provider } = this.#link;
    if (provider.deviceFlow) return provider.deviceFlow;
    throw usageFailure(
      `${connection.id} has no sign-in through an App.`,
      `Run purser login ${connection.id} --with-token.`,
    );
  }
}

/** At a first sign-in, a strange answer more often means a wrong address or kind than a forge in trouble. */
function asSignInProblem(failure: Failure, connection: Connection): Failure {
  if (failure.problem.code !== "forge-unclear") return failure;
  const path = connection.basePath && `Leave out ${connection.basePath}, unless the forge itself is served there. `;
  const fix = `${path}Check that ${connection.id} is ${connection.provider}: --provider names another kind. If so, try again.`;
  return new Failure({ ...failure.problem, fix });
}

function aboutUnnamedTenant(id: string, called: string, login: string | undefined, held: Secret | undefined): string[] {
  const replaced = Object.keys(held?.tenants ?? {});
  return [
    ...(login ? [] : [`The token was stored unchecked. To check it, sign in from a checkout, or name its ${called}.`]),
    ...(replaced.length > 0 ? [`It now serves all of ${id}, in place of the tokens for ${replaced.join(", ")}.`] : []),
  ];
}

/** The tokens of the host's other tenants are kept. */
async function signOutOfTenant(accounts: Accounts, owner: string, host: string, tenant: string) {
  const held = (await accounts.vault.read(owner, host, "account"))?.value;
  const connection = `${host}/${tenant}`;
  if (!held || !Object.hasOwn(held.tenants ?? {}, tenant)) {
    const message = `No token is kept for ${printable(connection)}.`;
    throw new Failure({ code: "not-signed-in", message, fix: "purser status lists those that are." });
  }
  const rest = withoutTenant(held, tenant);
  if (rest) await accounts.vault.save(owner, host, "account", { ...held, ...rest });
  else await accounts.vault.remove(owner, host, "account");
  await announce(accounts, owner, "sign-out", connection, undefined);
  return { connection };
}

/** With no name, the only sign-in. The App is kept: it is the user's to delete, and signing in again needs it. */
export async function signOut(
  accounts: Accounts,
  owner: string,
  name: string | undefined,
): Promise<{ connection: string }> {
  const named = name === undefined ? undefined : tenantNamedBy(name);
  if (named) return signOutOfTenant(accounts, owner, named.host, named.tenant);
  const held = (await accounts.vault.heldBy(owner)).signIns.map(({ row }) => row.connection);
  const typed = name
    ?.trim()
    .toLowerCase()
    .replace(/^https:\/\/|\/.*$/g, "")
    .replace(/:443$/, "");
  const whole = name?.trim().replace(/^https:\/\//i, "");
  const registry = held.find((id) => id === whole || (id === `${whole}/` && !held.includes(whole ?? "")));
  const connection = registry ?? typed ?? (held.length === 1 ? held[0] : undefined) ?? DEFAULT_FORGE_HOST;
  if (!(await accounts.vault.remove(owner, connection, "account"))) {
    const fix = held.length > 0 ? `Name one of: ${held.join(", ")}.` : "There is nothing to sign out of.";
    throw new Failure({ code: "not-signed-in", message: `Nobody is signed in to ${printable(connection)}.`, fix });
  }
  await announce(accounts, owner, "sign-out", connection, undefined);
  return { connection };
}

async function announce(
  { store }: Accounts,
  owner: string,
  action: string,
  target: string,
  actor: string | undefined,
): Promise<void> {
  await store.events.announce(owner, null);
  await store.audit.append([
    { time: Date.now(), owner, actor, action, target, decision: "allow", reason: "the user asked" },
  ]);
}
