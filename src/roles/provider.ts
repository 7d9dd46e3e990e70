import type { Problem } from "../platform/failure.ts";
import type { Action } from "../policy/actions.ts";
import type { BranchStanding, RepositoryFacts } from "../policy/branches.ts";
import type { Capability } from "../policy/capabilities.ts";
import type { RepositoryGrant } from "../policy/grant.ts";
import type { AppHost, DeviceFlow } from "./app-host.ts";
import type { ChatHost } from "./chat.ts";
import type { ConnectorActions } from "./connector.ts";
import type { EventSource } from "./events.ts";
import type { Forge, MergeMethod, Numbered } from "./forge.ts";
import type { Inference, ModelRouter } from "./model-router.ts";
import type { PeopleHost } from "./people-host.ts";

export type HeaderMap = Record<string, string | string[] | undefined>;

/** A provider at one host. */
export interface Connection {
  /** The host of a forge, with its port unless that is 443, or the name of a connector. */
  id: string;
  provider: string;
  /** The path under which a self-hosted forge is served, such as `/git`. Usually empty. */
  basePath: string;
}

/** The part of a credential that goes into requests. */
export interface Secret {
  token: string;
  /** The account's name on the forge, where it is known. */
  login?: string;
  /** What an agent must be told of its subscription, such as the plan. None of it is secret. */
  facts?: Record<string, string>;
  /** Where a token belongs to one of the host's tenants: the token of each, by its name in lower case. */
  tenants?: Record<string, { token: string; login?: string }>;
}

/** A request from a session, after the proxy has refused ambiguous paths, method overrides and conflicting lengths. */
export interface SessionRequest {
  method: string;
  /** Lower case, with the port unless that is 443. */
  host: string;
  /** As sent, without the query. */
  path: string;
  /** The path's parts, each decoded once. None is empty or a dot segment; one may hold a `/` that was sent as `%2F`. */
  segments: string[];
  query: URLSearchParams;
  headers: HeaderMap;
  hasBody: boolean;
  /** The whole body. Throws a `Failure` past `limit` bytes or when it is compressed. */
  body(limit: number): Promise<Buffer>;
  /** Reads until `parse` returns a value for the bytes so far, and leaves the rest to be streamed. Throws likewise. */
  bodyStart<T>(limit: number, parse: (start: Buffer) => T | undefined): Promise<T>;
}

export interface ForgeReply {
  status: number;
  headers: HeaderMap;
  body: Buffer;
}

export interface ForgeCall {
  method?: string;
  /** Absolute, on one of the connection's hosts. */
  url: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
  anonymous?: boolean;
  /** A 401 says only that the credential is not for this address, and is returned like any other reply. */
  mayBeDenied?: boolean;
  /** The forge pointed to this signed address. It may be on any host, and gets no credential. */
  storage?: boolean;
  /** A POST that changes nothing, such as a GraphQL query. Like a GET, it may be tried again. */
  onlyReads?: boolean;
  /** Takes the body of a 200 reply as it arrives, with no limit but `signal`. The reply's own `body` is then empty. */
  stream?: { signal: AbortSignal; read(body: AsyncIterable<Buffer>): Promise<void> };
}

/** Purser's own calls to a forge. It adds the credential, follows no redirect, and throws a `Failure` when unreachable. */
export type ForgeClient = (call: ForgeCall) => Promise<ForgeReply>;

/** What a provider may use to work out what a request means. */
export interface ClassifyContext {
  /** For lookups only, never for writes. */
  client: ForgeClient;
  /** The signed-in account. */
  login: string | undefined;
  /** The session's repositories on this connection. The same array until the grant changes. */
  repositories: readonly RepositoryGrant[];
}

/** A reply that Purser writes itself. */
export interface OwnReply {
  status: number;
  contentType: string;
  body: string | Buffer;
}

export interface ReplyTools {
  /** A URL on the forge's own host that stands for `target`, so that neither it nor its headers enter the session. */
  sealUrl(target: { url: string; method: string; headers?: Record<string, string> }): string;
}

/** A tool's request to merge one change. It is never forwarded: the merge driver takes it over. */
export interface MergeRequest {
  change: Numbered;
  /** The head that the tool expects, if it said. */
  head?: string;
  method?: MergeMethod;
  title?: string;
  message?: string;
  /** The tool asked for auto-merge, so Purser is to wait until the change is ready. */
  whenReady: boolean;
  deleteBranch: boolean;
  /** Answers the tool as the forge would have. */
  reply(outcome: { state: "merged" | "queued" | "waiting"; head: string; mergeCommit?: string }): OwnReply;
}

/** What a request means, and how to carry it. */
export interface Classification {
  /** At least one. All must be allowed. */
  actions: Action[];
  /** The request also asks for something that no action describes, and is refused for this reason. */
  unsupported?: Problem;
  /** Present when the request's only action is a direct `merge` of a change. */
  merge?: MergeRequest;
  /** Present for a call to a model, which is metered. */
  inference?: Inference;
  /** Replaces the path and query, when the provider narrowed them. */
  target?: string;
  /** Replaces the body, so that the forge gets exactly what was judged. */
  body?: Buffer;
  /** The type of `body`, where that differs from what was sent. */
  contentType?: string;
  /** A git push's options, which an approval of it shows and is bound to. */
  pushOptions?: string[];
  /** Globs of the files that define CI in this repository, beyond the provider's usual ones. */
  ciPaths?: string[];
  /** Finds the files that CI definitions pull in. `read` gives their text, or undefined when there is too much. */
  findCiFiles?(read: (files: FileSet) => Promise<FileText[] | undefined>): Promise<FileSet>;
  /** Present for a git push: the offset in the body at which its pack, if it has one, starts. */
  packStart?: number;
  /** For a git push: a check that must pass before it is decided, and runs while it is inspected. */
  confirm?(): Promise<unknown>;
  /** The forge may redirect this read to a storage host. The session is given a sealed URL in its place. */
  redirectsToStorage?: boolean;
  /** What to say if the request goes without a credential, and the host wants one. */
  unauthorized?: Problem;
  /** What a 401 means when the credential is good, on a route that says "not allowed" that way. */
  denied?: Problem;
  /** A successful reply depends on nothing that a session can change, so it may be served again for a few minutes. */
  reusable?: (body: Buffer) => boolean;
  /** Rewrites a successful reply, which is buffered for the purpose. Throwing withholds the reply. */
  rewriteReply?: (body: Buffer, tools: ReplyTools) => Buffer | Promise<Buffer>;
  /** Which of the `push` actions' refs the forge changed, judging by its reply. Without it, a 2xx means all of them. */
  changedRefs?: (body: Buffer) => string[];
  /** Words a refusal for this client. Given one entry for each action, empty where that action was acceptable. */
  refuse?: (problems: (Problem | undefined)[]) => OwnReply;
}

/** Fills in everything that is particular to one kind of host. One instance serves one connection. */
export interface Provider {
  /** The hosts that get the credential: lower case, with the port unless that is 443. */
  readonly hosts: readonly string[];
  /** Throws a `Failure` that names the request when it cannot be classified. */
  classify(request: SessionRequest, context: ClassifyContext): Classification | Promise<Classification>;
  /** The headers that carry `secret` to this host and path. */
  credentialHeaders(secret: Secret, to: { host: string; path: string }): Record<string, string>;
  /** Present for a host that has other ways than a 401 to say that it wants a credential, or another one. */
  asksToSignIn?(status: number, headers: HeaderMap): boolean;
  /** Words a refusal so that this host's usual client prints it. */
  refusalReply(problem: Problem, request: Pick<SessionRequest, "host" | "path" | "headers">): OwnReply;
  /**
   * Where tools look for this credential, filled with its sealed value. Only a connector is shown the secret. `alike`
   * is each of the session's connections to this provider, for a tool that keeps all its hosts in one file.
   */
  sessionSetup(sealed: string, secret: Secret | undefined, alike?: readonly SealedConnection[]): SessionSetup;
  /** Present for a package registry, which has only part of its host: how much of this path is its own, if any. */
  claim?(to: { host: string; path: string }): number | undefined;
  /** Asks a package registry where it keeps its files. */
  fileRoots?(client: ForgeClient): Promise<string[]>;
  /** True for a connector that is made for an agent's subscription. */
  readonly borrows?: boolean;
  /** Present when the host serves models. */
  readonly models?: ModelRouter;
  /** Present when the host serves repositories. */
  readonly repositories?: RepositoryHost;
  /** Present when the host has changes and issues. */
  forge?(client: ForgeClient): Forge;
  /** Present when the host sends events. Their code is loaded only once it is needed. */
  events?(): Promise<EventSource>;
  /** Present for a chat service. Its code too is loaded only once it is needed. */
  chat?(): Promise<ChatHost>;
  /** Present for a connector that declares actions. */
  actions?(): Promise<ConnectorActions>;
  /** Present when people can sign in through an application. */
  readonly deviceFlow?: DeviceFlow;
  /** Present when Purser can create that application, and narrow its tokens. */
  readonly apps?: AppHost;
  /** Present when a team can sign in to a server with its accounts here. `tenant` is the team's, on a host that has them. */
  people?(tenant: string | undefined): PeopleHost;
  /** Checks a credential, and names its account where the host has accounts. `sample` is a repository to try. */
  identify(client: ForgeClient, secret: Secret, sample: string | undefined): Promise<{ login?: string }>;
}

/** The little that the CLI needs to know of a forge, without loading its provider. */
export interface Manifest {
  id: string;
  title: string;
  /** Hosts that need no `--provider`. */
  hosts: RegExp | undefined;
  /** Other names under which a host serves SSH. */
  sshAliases: Record<string, string>;
  /**
   * Present where a token belongs to one tenant, which is the first part of a repository's path. On `host`, a tenant
   * can also be reached as `TENANT.olderDomain`.
   */
  tenants?: { called: string; host: string; olderDomain: string };
  /** Present where issues belong to a project, and a session needs this to reach them. */
  issueCapability?: Capability;
  /** A sentence on any further reasons for which the host rejects a token as if it were not valid. */
  alsoRejects?: string;
  /** Where, on the host, a person makes a token. */
  tokenPath: string | undefined;
  /** Where CI puts a token: for one of `hosts`, for a self-hosted one, and the variables that name such a host. */
  tokenVariables: { wellKnown: string[]; selfHosted: string[]; host: string[] };
  /** Globs of the files that define CI. */
  ciPaths: string[];
}

export interface SealedConnection {
  connection: Connection;
  sealed: string;
}

export interface SessionSetup {
  env: Record<string, string>;
  /** Files for the session's home, by relative path. */
  homeFiles?: Record<string, string>;
}

/** Each method throws a `Failure` when the forge rejects the credential or gives no clear answer. */
export interface RepositoryHost {
  /**
   * The repository that the path of a clone or web URL names, in the form in which they are compared. A name that a
   * person typed comes with the key of the workbench, `beside`, which may supply what it leaves out.
   */
  repositoryKey(path: string, beside?: string): string | undefined;
  /** Present where git's address for a repository is not its key with `.git` after it. */
  cloneUrl?(path: string): string;
  describeRepository(client: ForgeClient, path: string): Promise<RepositoryFacts>;
  describeBranch(client: ForgeClient, path: string, branch: string, login: string | undefined): Promise<BranchStanding>;
}

export interface FileText {
  path: string;
  text: string;
}

/** Some of a repository's files, whether or not they exist. */
export interface FileSet {
  has(path: string): boolean;
  /** One of them could be somewhere below this folder. */
  reaches(folder: string): boolean;
}
