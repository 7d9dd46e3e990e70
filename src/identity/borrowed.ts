import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../platform/failure.ts";
import { type Environment, ownProgramFolders } from "../platform/paths.ts";
import type { Access, HostAgent } from "../roles/host-agent.ts";
import type { Key } from "./keyring.ts";

// A refresh token works once. Whoever else spent the agent's would sign it out, so Purser keeps no token at all: it
// reads the agent's access token when a request needs one, and starts the agent itself when that is about to expire.

/** Where the user's agent is. It holds no token. */
export interface Loan {
  file: string;
  /** What the agent is started with, to renew. */
  env: Environment;
  account: string | undefined;
}

/** The agents renew only in a token's last five minutes, so this must be shorter. */
const RENEW_WITHIN_MS = 3 * 60 * 1000;
const WAIT_MS = 30_000;
const POLL_MS = 50;

/** To stop an agent between the vendor's answer and its saving would lose the sign-in, so it gets far longer than it needs. */
const STOP_AFTER_MS = 3 * 60 * 1000;

/** However many requests a session makes, a renewal that failed is not tried again sooner. */
const RETRY_AFTER_MS = 15_000;

const KEPT_VARIABLE = /^(HOME|USER|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|CODEX_CA_CERTIFICATE)$/i;

/** By the agent's file and the token that is being replaced. */
const renewals = new Map<string, Promise<void>>();

/** Finds the sign-in of the agent that the user would get in `env`. No program in `checkout` is ever run for it. */
export async function borrow(agent: HostAgent, env: Environment, checkout: string | undefined) {
  const { variable, usual } = agent.folder;
  const file = join(env[variable] || join(env.HOME || homedir(), usual), agent.file);
  const access = isAbsolute(file) ? await accessIn(agent, file) : undefined;
  if (!access) throw signedOut(agent, file);
  const kept = Object.entries(env).filter(([name]) => name === variable || KEPT_VARIABLE.test(name));
  const PATH = ownProgramFolders(env, checkout).join(":");
  const loan: Loan = { file, env: { ...Object.fromEntries(kept), PATH }, account: access.account };
  return { loan, login: access.login };
}

export async function borrowedKey(connection: string, agent: HostAgent, loan: Loan, rejected?: string): Promise<Key> {
  let access = await currentAccess(connection, agent, loan);
  if (access.expiresAt - Date.now() < RENEW_WITHIN_MS) {
    await renewOnce(agent, loan, access.token);
    access = await currentAccess(connection, agent, loan);
  }
  const { token, login, facts, expiresAt } = access;
  if (expiresAt <= Date.now() || token === rejected) {
    throw new Failure({
      code: "subscription-expired",
      message: `${agent.title}'s sign-in ${token === rejected ? "was turned down" : "has expired, and it did not renew it"}.`,
      fix: `Use ${agent.program} once outside any session. If it has moved, run purser login ${connection} --subscription again.`,
    });
  }
  // No node may keep it: the agent can replace it, or be signed out, at any moment.
  return { token, login, facts, expiresAt: 0 };
}

async function currentAccess(connection: string, agent: HostAgent, loan: Loan): Promise<Access> {
  // The agent may be half way through writing its file.
  const access = (await accessIn(agent, loan.file)) ?? (await pause(POLL_MS).then(() => accessIn(agent, loan.file)));
  if (!access) throw signedOut(agent, loan.file);
  if (access.account === loan.account) return access;
  throw new Failure({
    code: "subscription-changed",
    message: `${agent.title} is now signed in to another account than the one that you gave Purser.`,
    fix: `To use that one, run purser login ${connection} --subscription and start a new session.`,
  });
}

function accessIn(agent: HostAgent, file: string): Promise<Access | undefined> {
  // A parser's complaint would quote the file.
  return readFile(file, "utf8")
    .then((text) => agent.accessIn(JSON.parse(text)))
    .catch(() => undefined);
}

function renewOnce(agent: HostAgent, loan: Loan, token: string): Promise<void> {
  const name = `${loan.file} ${token}`;
  const renewal =
    renewals.get(name) ??
    Promise.race([
      renew(agent, loan, token).finally(() => setTimeout(() => renewals.delete(name), RETRY_AFTER_MS).unref()),
      pause(WAIT_MS, undefined, { ref: false }),
    ]);
  renewals.set(name, renewal);
  return renewal;
}

/** Resolves once the agent has saved another token, or will not. */
async function renew(agent: HostAgent, loan: Loan, token: string): Promise<void> {
  const { program, renewal } = agent;
  // It starts in no project, so that nothing that a session or a clone wrote is read.
  const child = spawn(program, renewal.args, { cwd: "/", env: loan.env, stdio: ["pipe", "pipe", "ignore"] });
  const limit = setTimeout(() => child.kill(), STOP_AFTER_MS).unref();
  let printed = "";
  let over = false;
  const end = () => {
    over = true;
    clearTimeout(limit);
  };
  child.on("error", end).on("exit", end);
  child.stdout.on("data", (chunk) => {
    printed = printed.slice(-100) + chunk;
    if (renewal.answered && printed.includes(renewal.answered)) over = true;
  });
  child.stdin.on("error", () => {}).write(renewal.input.map((line) => `${JSON.stringify(line)}\n`).join(""));
  while (!over && (await accessIn(agent, loan.file))?.token === token) await pause(POLL_MS);
  child.stdin.end();
}

function signedOut(agent: HostAgent, file: string): Failure {
  return new Failure({
    code: "subscription-missing",
    message: `${agent.title} is not signed in with a subscription: ${file} holds none.`,
    fix: `Run ${agent.signInCommand}, outside any session.`,
  });
}
