import { expect } from "vitest";
import { type Developer, developer } from "./developer.ts";
import { freePort, outputOf, type Running } from "./processes.ts";

/** Somebody's account at the team's forge. */
export interface Account {
  login: string;
  token: string;
}

export interface TeamForge {
  host: string;
  /** As `--provider` takes it. */
  provider: string;
  admin: Account;
}

/** A browser as far as the server's pages need one: it keeps cookies, posts forms and follows no redirect. */
export function browserAt(url: string, cookies = new Map<string, string>()) {
  const storage: Record<string, string> = {};
  const browse = async (path: string, form?: Record<string, string>, headers: Record<string, string> = {}) => {
    const reply = await fetch(new URL(path, url), {
      ...(form && { method: "POST", body: new URLSearchParams({ ...storage, ...form }) }),
      headers: { origin: url, cookie: [...cookies].map((pair) => pair.join("=")).join("; "), ...headers },
      redirect: "manual",
    });
    for (const [name = "", value = ""] of reply.headers.getSetCookie().map((each) => each.split(/[=;]/)))
      cookies.set(name, value);
    Object.assign(storage, Object.fromEntries(new URLSearchParams(reply.headers.get("location")?.split("#")[1])));
    return { status: reply.status, headers: reply.headers, text: await reply.text() };
  };
  return Object.assign(browse, { storage });
}

/** Calls the API, with a key or without. */
export function apiAt(url: string) {
  return async (key: string | undefined, method: string, path: string, body?: object, headers: object = {}) => {
    const reply = await fetch(`${url}/api/v1${path}`, {
      method: method.toUpperCase(),
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: body && JSON.stringify(body),
    });
    return { status: reply.status, body: await reply.json() };
  };
}

export const firstLinkIn = (output: string) => /http\S+\/setup\/\w+/.exec(output)?.[0] ?? "";

/** `purser serve`, with nobody admitted. `operator` is the shell on its machine. */
export async function startBareServer(operator: Developer = developer({ name: "operator" }), publicUrl?: string) {
  const port = await freePort();
  const flags = ["--listen", `127.0.0.1:${port}`, ...(publicUrl ? ["--public-url", publicUrl] : [])];
  const launch = async () => {
    const running = operator.start(["purser", "serve", ...flags]);
    await running.waitFor(/^Serving /m);
    return running;
  };
  let process: Running = await launch();
  const url = publicUrl ?? `http://localhost:${port}`;
  return {
    ...{ url, port, operator },
    firstLink: firstLinkIn(process.output.stdout),
    output: () => process.output,
    pid: () => process.child.pid,
    kill: (signal: NodeJS.Signals = "SIGKILL") => process.stop(signal),
    /** Starts it again on the same port, once it has been killed. */
    async restart() {
      process = await launch();
    },
    call: apiAt(url),
  };
}

export type Server = Awaited<ReturnType<typeof startServer>>;

export type Member = Server["admin"];

/**
 * A server with its first admin. Each person is a `developer()` whose `purser` asks the server, and who is signed in
 * there to the forge. To sign in the service account: `admin.purser(["service", "login", HOST, "--with-token"], {input})`.
 */
export async function startServer(forge: TeamForge, operator?: Developer) {
  const server = await startBareServer(operator);
  return { ...server, ...(await foundTeam(forge, server)) };
}

/** Makes the first admin of a server that is running. */
export async function foundTeam({ host, provider, admin: first }: TeamForge, { url, firstLink }) {
  const call = apiAt(url);

  async function signIn({ login, token }: Account, page = "/sign-in/token") {
    const cookies = new Map<string, string>();
    const browse = browserAt(url, cookies);
    const arrived = await browse(page, { host, forge: host, provider, token });
    expect(arrived.status, arrived.text).toBe(303);
    const { code, secret } = (await call(undefined, "post", "/device", { name: `${login}'s terminal` })).body;
    await browse("/device/answer", { code, answer: "yes" });
    const { id, key } = (await call(undefined, "post", "/device/poll", { secret })).body.signedIn;
    const machine = developer({ name: login, env: { PURSER_SERVER: url, PURSER_API_KEY: key } });
    return {
      ...machine,
      ...{ login, key, cookies, keyId: id },
      /** Their signed-in browser. `browse(link, {})` agrees to a link that a chat user was sent. */
      browse,
      call: (method: string, path: string, body?: object, headers?: object) => call(key, method, path, body, headers),
    };
  }

  const admin = await signIn(first, firstLink);
  return {
    admin,
    /** For somebody who has been admitted already. */
    signIn,
    /** Admits them, and signs them in. */
    async member(account: Account) {
      await outputOf(admin.purser(["members", "add", account.login]));
      return signIn(account);
    },
  };
}
