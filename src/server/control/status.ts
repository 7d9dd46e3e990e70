import { parseRemoteUrl } from "../../git/remote-url.ts";
import { Failure, type Problem } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Accounts } from "./accounts.ts";
import type { Entry } from "./directory.ts";
import { repositoryAt } from "./repository-names.ts";

export interface SignInStatus {
  connection: string;
  provider: string;
  /** The part of the host that this token is for, such as an organisation. */
  tenant?: string;
  login?: string;
  throughApp: boolean;
  /** Present when it is the subscription of the user's own agent. */
  subscription?: true;
  /** When the person must sign in again, as an ISO time. Absent for a token whose end Purser is not told. */
  until?: string;
  problem?: Problem;
}

export interface WorkbenchStatus {
  connection: string;
  path: string;
  /** Present when the sign-in came through an App. */
  app?: { installed: boolean; installUrl: string };
  problem?: Problem;
}

export async function statusOf(
  accounts: Accounts,
  owner: string,
  remoteUrl: string | undefined,
  network: NetworkSettings,
) {
  accounts.config.read();
  const signedIn = (directory: Entry[]) => directory.filter(({ signIn }) => signIn);
  const remote = remoteUrl === undefined ? undefined : parseRemoteUrl(remoteUrl);
  const directory = signedIn(await accounts.directory(owner));
  const repository = remote && repositoryAt(remote, directory);
  const entry = directory.find(({ connection }) => connection.id === repository?.connection);
  const workbench = repository &&
    entry && { ...repository, ...(await checkWorkbench(accounts, owner, entry, repository.path, network)) };
  // Read again, since asking the forge may have renewed a token or found it lost.
  return { signIns: signedIn(await accounts.directory(owner)).flatMap(describeTokens), workbench };
}

export function describeTokens(entry: Entry): SignInStatus[] {
  const whole = describeSignIn(entry);
  const tenants = Object.entries(entry.signIn?.value?.tenants ?? {});
  const isShared = !tenants.some(([, { token }]) => token === entry.signIn?.value?.token);
  return [...(isShared ? [whole] : []), ...tenants.map(([tenant, { login }]) => ({ ...whole, tenant, login }))];
}

function describeSignIn({ connection, signIn, problem }: Entry): SignInStatus {
  const { login, app, application, isApp, refreshToken, refreshExpiresAt, expiresAt } = signIn?.value ?? {};
  const until = refreshToken ? refreshExpiresAt : expiresAt;
  return {
    connection: connection.id,
    provider: connection.provider,
    login,
    throughApp: Boolean(app ?? application ?? isApp),
    subscription: signIn?.value?.loan && true,
    until: until ? new Date(until).toISOString() : undefined,
    problem,
  };
}

async function checkWorkbench(
  accounts: Accounts,
  owner: string,
  entry: Entry,
  path: string,
  network: NetworkSettings,
): Promise<Partial<WorkbenchStatus>> {
  const { connection, provider, signIn } = entry;
  const client = accounts.personalClient(owner, { connection, provider, upstream: accounts.upstreams.for(network) });
  const app = signIn?.value?.app;
  try {
    if (app && provider.apps)
      return {
        app: { installed: await provider.apps.isInstalled(client, path), installUrl: provider.apps.installUrl(app) },
      };
    await provider.repositories?.describeRepository(client, path);
    return {};
  } catch (error) {
    if (error instanceof Failure) return { problem: error.problem };
    throw error;
  }
}
