import { createSocket } from "node:dgram";
import { once } from "node:events";
import { Readable } from "node:stream";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { startCorporateProxy } from "../support/corporate-proxy.ts";
import { type Developer, developer } from "../support/developer.ts";
import { allRequests, serve } from "../support/front.ts";
import { resolveName } from "../support/network.ts";
import { type OpenSession, openSession, signIn } from "../support/open-session.ts";
import { connectorFor, echoSockets, greet, listen, node, webSocketClient } from "../support/probes.ts";

const MIB = 1024 * 1024;
const KEY = "service-key-5Rw8";

let user: Developer;
let github: Awaited<ReturnType<typeof startGitHub>>;

const get = (url) => `curl -fsS --max-time 10 ${url}`;

beforeAll(async () => {
  github = await startGitHub();
  github.addRepository("developer/app");
  github.addRepository("developer/site", { private: false });
  user = developer();
  user.write(`${user.purserHome}/config.toml`, connectorFor("service", "api.service.test"));
  await user.git(["remote", "add", "origin", "https://github.com/developer/app.git"], { cwd: await user.repository() });
  await signIn(user, "service", KEY);
});

describe("the grant", () => {
  const refusal = async (...flags) => {
    const { code, stdout, stderr } = await user.purser(["run", ...flags, "--", "echo", "ran"], { cwd: "project" });
    expect({ started: code === 0, stdout }).toEqual({ started: false, stdout: "" });
    return stderr;
  };

  test("without a sign-in there is no account, and git says so instead of asking for a password", async () => {
    const session = await openSession(user);
    expect(session.notes()).toMatch(/no account · no network[\s\S]*purser login github.com/);
    expect(await session.fails("git push origin HEAD:topic")).toContain("this session has no account for github.com");
    expect(github.requests).toEqual([]);

    await session.allow("github.com");
    await session.ok("git ls-remote https://github.com/developer/site.git");
    const refused = await session.fails("git fetch");
    expect(refused).toContain("this session has no account for github.com");
    expect(refused).not.toContain("Username");

    await signIn(user, "github.com", github.addToken("developer"));
    await session.allow("--repo", "https://github.com/developer/app");
    await session.ok("git fetch");
  });

  test("a declared repository or connector without a sign-in asks for one first", async () => {
    expect(await refusal("--repo", "https://git.corp.test/team/app")).toContain("purser login git.corp.test");
    expect(await refusal("--use", "gemini")).toContain("purser login gemini");
  });

  test("--network must cover the grant, and never shares the host's", async () => {
    await signIn(user, "github.com", github.addToken("developer"));
    expect(await refusal("--network", "none")).toMatch(/needs github.com.*--network none leaves out/);
    expect(await refusal("--network", "github.com")).toContain("needs api.github.com");
    expect(await refusal("--network", "host")).toContain("no shared host network");
    expect(await refusal("--no-grant", "--network", "none", "--allow", "docs.test")).toContain("needs docs.test");
    const listed = await openSession(user, ["--network", "github.com,*.github.com,raw.githubusercontent.com"]);
    await listed.ok("git fetch");

    const mark = allRequests.length;
    const offline = await openSession(user, ["--no-grant", "--network", "none"]);
    expect(await offline.ok("env")).not.toContain("purser_sealed_");
    expect(await offline.fails("git fetch")).toContain("no account");
    await offline.fails(get("https://github.com/"));
    expect(allRequests.slice(mark)).toEqual([]);
  });
});

describe("hosts", () => {
  test("promise 9: a denied connection is audited and summarised, and its advice lifts it", async () => {
    const site = await serve("docs.test", greet, { httpsPorts: [8443] });
    await serve("other.test", greet);
    const session = await openSession(user, ["--no-grant", "--allow", "quiet.test"]);
    await session.fails(get("https://docs.test/"));
    await session.fails(get(`http://${site.address}/`));
    await session.fails(get("https://other.test:8443/"));
    await session.fails(get("https://quiet.test:8443/"));
    const advice = await session.ok("curl -sS http://docs.test/");
    expect(site.requests).toEqual([]);
    expect(await session.audit()).toContainEqual(
      expect.objectContaining({ action: "connect", target: "docs.test:443", decision: "refuse" }),
    );
    expect((await user.purser(["audit", "--session", session.name, "--refused"])).stdout).toMatch(
      /refuse +connect +docs.test:443 .*To allow it: --allow docs.test/,
    );

    await session.follow(advice);
    expect(await session.ok(`${get("https://docs.test/")} http://docs.test/`)).toBe("hellohello");
    await session.fails(get("https://docs.test:8443/"));
    await session.allow("docs.test:8443");
    expect(await session.ok(get("https://docs.test:8443/"))).toBe("hello");

    const summary = await session.end();
    expect(summary).toContain("docs.test is not in this session's grant. (2 times) To allow it: --allow docs.test");
    expect(summary).toContain(`To allow it: --allow ${site.address}`);
    expect(summary).toMatch(/other.test is not in .*:PORT/);
    expect(summary).toContain("--allow quiet.test:PORT");
  });

  test("a tunnel carries any protocol, whoever speaks first and however it is closed", async () => {
    const port = await listen(resolveName("db.test", "private"), async (socket) => {
      socket.write("ready ");
      const chunks = [];
      socket.on("data", (chunk) => chunks.push(chunk)).on("end", () => socket.end(`${Buffer.concat(chunks).length}`));
    });
    const session = await openSession(user, ["--no-grant", "--allow", `db.test:${port}`]);
    const client = node(`const socket = (await import("node:net")).connect(${port}, "db.test");
      socket.once("data", () => socket.end("x".repeat(1e6))).pipe(process.stdout);`);
    expect(await session.ok(client)).toBe("ready 1000000");
  });

  test("promise 2: a tunnel to one host cannot ask for another, nor go round an intercepted one", async () => {
    await serve("docs.test", greet);
    const hidden = await serve("hidden.test", greet);
    const service = await serve("api.service.test", greet);
    const flags = ["--no-grant", "--allow", "docs.test"];
    const session = await openSession(user, flags);
    await session.fails(get("--connect-to hidden.test:443:docs.test:443 https://hidden.test/"));
    await session.allow("api.service.test", "--use", "service");
    expect(await session.ok("curl -sS http://api.service.test/v1/items")).toContain("only over HTTPS");
    expect([...hidden.requests, ...service.requests]).toEqual([]);
    expect(await session.end()).toContain("docs.test asked for hidden.test");
  });

  test("promise 2: a wildcard reaches only public addresses, and nothing reaches a link-local one", async () => {
    const sites = {};
    for (const reach of ["public", "private", "loopback", "link-local"])
      sites[reach] = await serve(`${reach}.cloud.test`, greet, { reach });
    const apex = await serve("cloud.test", greet);
    const session = await openSession(user, ["--no-grant", "--allow", "*.cloud.test"]);
    expect(await session.ok(get("https://public.cloud.test/"))).toBe("hello");
    for (const site of [apex, sites.private, sites.loopback, sites["link-local"]]) {
      for (const url of [site.url, `http://${site.host}`, `http://${site.address}`]) await session.fails(get(url));
      expect(site.requests).toEqual([]);
    }

    await session.follow(await session.ok("curl -sS http://private.cloud.test/"));
    expect(await session.ok(get("https://private.cloud.test/"))).toBe("hello");
    await session.allow("link-local.cloud.test");
    expect(await session.ok("curl -sS http://link-local.cloud.test/")).toContain("No grant can reach");
    expect((await user.purser(["allow", session.name, sites["link-local"].address])).stderr).toContain("link-local");
    expect(sites["link-local"].requests).toEqual([]);

    resolveName("public.cloud.test", "loopback");
    await session.fails(get("https://public.cloud.test/"));
    expect(sites.public.requests).toHaveLength(1);
  });

  test("the host's loopback is out of reach until a port of it is named, even one that is in use inside", async () => {
    const port = await listen("127.0.0.1", (socket) => socket.end("outside"));
    const read = `cat </dev/tcp/127.0.0.1/${port}`;
    const session = await openSession(user, ["--no-grant"]);
    await session.fails(read);
    const inner = node(`(await import("node:net")).createServer((s) => s.end("inside")).listen(${port}, "127.0.0.1")`);
    await session.ok(`${inner} >/dev/null 2>&1 & echo $! >/tmp/pid; until (${read}) 2>/dev/null; do sleep 0.02; done`);
    await serve("docs.test", greet);
    await session.allow(`localhost:${port}`);
    await session.allow("docs.test");
    expect(await session.ok(`${get("https://docs.test/")}; ${read}`)).toBe("helloinside");

    await session.ok(`kill $(cat /tmp/pid); while (${read}) 2>/dev/null; do sleep 0.02; done`);
    await session.allow(`localhost:${port}`);
    expect(await session.ok(read)).toBe("outside");
    expect(await session.end()).toContain(`port ${port}`);
  });

  test("no datagram leaves, and names are answered without asking anyone", async () => {
    const site = await serve("docs.test", greet);
    const received = [];
    const sockets = [53, 443].map((port) => createSocket("udp4", (data) => received.push(`${data}`)).bind(port));
    onTestFinished(() => sockets.forEach((socket) => void socket.close()));
    const session = await openSession(user, ["--no-grant", "--allow", "docs.test", "--allow", site.address]);
    for (const to of ["docs.test/443", `${site.address}/443`, `${site.address}/53`])
      await session.sh(`echo inside >/dev/udp/${to}`);
    expect(await session.ok("getent hosts docs.test; getent hosts a-secret.unknown.test")).toMatch(
      /^198\.18\..*\n198\.18\./,
    );

    // Datagrams on one loopback keep their order, so any from the session would be ahead of these.
    for (const [index, port] of [53, 443].entries()) sockets[index].send("last", port, site.address);
    await expect.poll(() => received).toEqual(["last", "last"]);
  });
});

describe.each([
  { kind: "a tunnelled host", host: "files.test", flags: ["--no-grant", "--allow", "files.test"], seen: "anonymous" },
  {
    kind: "an intercepted host",
    host: "api.service.test",
    flags: ["--use", "service"],
    seen: `Bearer ${"*".repeat(KEY.length)}`,
  },
])("$kind", ({ host, flags, seen }) => {
  const TOTAL = 256 * MIB;
  const url = `https://${host}/v1/stream`;
  let session: OpenSession;

  beforeAll(async () => {
    session = await openSession(user, flags);
  });

  /** The value of `read` once it has been the same for a good few looks. */
  async function settled(read) {
    const readings = [];
    const still = async () =>
      readings.push(await read()) > 8 && readings.at(-1) > 0 && readings.at(-1) === readings.at(-9);
    await expect.poll(still).toBe(true);
    return readings.at(-1);
  }

  test("sends a download no faster than the session reads it", async () => {
    let sent = 0;
    const chunks = function* () {
      for (; sent < TOTAL; sent += MIB) yield Buffer.alloc(MIB, "s");
    };
    await serve(host, (_request, response) => Readable.from(chunks(), { objectMode: false }).pipe(response));
    await session.ok(`exec >/dev/null 2>&1; mkfifo /tmp/go; curl -fs ${url} | { cat /tmp/go; wc -c; } >/tmp/size &`);
    expect(await settled(() => sent)).toBeLessThan(TOTAL / 4);
    expect(await session.ok(": >/tmp/go; until test -s /tmp/size; do sleep 0.02; done; cat /tmp/size")).toBe(
      `${TOTAL}`,
    );
  });

  test("takes an upload no faster than the host reads it", async () => {
    const arrived = Promise.withResolvers();
    await serve(host, (request, response) => arrived.resolve({ request, response }));
    const source = `for n in $(seq ${TOTAL / MIB / 4}); do head -c 4M /dev/zero; echo $((4 * n)) >>/tmp/sent; done`;
    await session.ok(`exec >/dev/null 2>&1; echo 1 >/tmp/sent; ${source} | curl -fs -X POST -T - ${url} &`);
    const { request, response } = await arrived.promise;
    expect(await settled(async () => Number(await session.ok("tail -1 /tmp/sent")))).toBeLessThan(TOTAL / MIB / 4);
    expect(await request.reduce((size, chunk) => size + chunk.length, 0)).toBe(TOTAL);
    response.end();
  });

  test("delivers each event as it comes, and tells the host when the client has gone", async () => {
    const closed = Promise.withResolvers();
    await serve(host, (_request, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\n\n");
      closed.resolve(once(response, "close"));
    });
    const firstEvent = node(`for await (const chunk of (await fetch("${url}")).body) {
      console.log(Buffer.from(chunk).toString().trim()); process.exit(0); }`);
    expect(await session.ok(firstEvent)).toBe("data: first");
    await closed.promise;
  });

  test("passes on an early answer to a client that reads only once it has sent everything", async () => {
    await serve(host, (_request, response) => response.writeHead(413).end());
    const post = `import http.client as h; c = h.HTTPSConnection("${host}", timeout=10); c.request("POST", "/v1/x", bytes(${64 * MIB})); print(c.getresponse().status)`;
    expect(await session.ok(`python3 -c '${post}'`)).toBe("413");
  });

  test("does not pass off a reply that was cut short as whole", async () => {
    await serve(host, (_request, response) => response.write("half", () => response.destroy()));
    await session.fails(get(url));
  });

  test("promise 1: carries a WebSocket both ways", async () => {
    await serve(host, greet, { upgrade: echoSockets });
    expect(await session.ok(webSocketClient(`wss://${host}/v1/socket`))).toBe(`ping ${seen}`);
  });
});

describe("behind a corporate proxy", () => {
  test("tunnels and intercepted hosts go through it, NO_PROXY goes round, and its password stays out", async () => {
    const outside = await serve("outside.test", greet);
    await serve("wiki.corp.test", greet, { reach: "private" });
    const lan = await serve("lan.cloud.test", greet, { reach: "private" });
    const proxy = await startCorporateProxy({ credentials: "staff:pass-7Yq2", names: { "far.test": outside.address } });
    const port = await listen(outside.address, (socket) => socket.end("far"));
    const env = { HTTPS_PROXY: proxy.url, NO_PROXY: "example.test, .corp.test" };
    await signIn(user, "github.com", github.addToken("developer"), [], { env });
    const hosts = ["outside.test", "wiki.corp.test", `far.test:${port}`, "*.cloud.test"];
    const session = await openSession(
      user,
      hosts.flatMap((host) => ["--allow", host]),
      { env },
    );

    await session.ok(`git fetch && ${get("https://outside.test/ https://wiki.corp.test/")}`);
    expect(await session.ok(`cat </dev/tcp/far.test/${port}`)).toBe("far");
    await session.fails(get(lan.url));
    expect(new Set(proxy.requests.map(({ method, target }) => `${method} ${target}`))).toEqual(
      new Set(
        ["api.github.com:443", "github.com:443", "outside.test:443", `far.test:${port}`].map((to) => `CONNECT ${to}`),
      ),
    );
    expect(await session.ok("env")).not.toContain("pass-7Yq2");
    expect((await user.run(["grep", "-rl", "pass-7Yq2", user.purserHome])).stdout).toBe("");
  });

  test("a wrong password is named as the proxy's refusal", async () => {
    const proxy = await startCorporateProxy({ credentials: "staff:right" });
    const session = await openSession(user, [], { env: { HTTPS_PROXY: proxy.url.replace("right", "wrong%") } });
    const said = await session.fails("git fetch");
    expect(said).toMatch(/the proxy proxy.corp.test:\d+ answered 407/);
    expect(said).not.toContain("wrong");
  });
});
