import { brotliCompressSync, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { createAuthority } from "../support/certificates.ts";
import { type Developer, developer } from "../support/developer.ts";
import { allRequests, serve } from "../support/front.ts";
import { startPlainGit } from "../support/git-server.ts";
import { type OpenSession, openSession, signIn } from "../support/open-session.ts";
import { connectorFor, echoSockets, greet, webSocketClient } from "../support/probes.ts";

const KEY = "key/7Hq2+Zr9vLw4Nc8xTb1";
const STARS = "*".repeat(KEY.length);
const SERVICE = "https://api.service.test/v1";
const APP = "https://api.github.com/repos/developer/app";

let github: Awaited<ReturnType<typeof startGitHub>>;
let token: string;
let user: Developer;
let session: OpenSession;

/** Prints the body, then the status. */
const ask = (options) => `curl -sS --max-time 20 -w ' %{http_code}' ${options}`;

async function signedInDeveloper(forgeToken) {
  const person = developer();
  person.write(`${person.purserHome}/config.toml`, connectorFor("service", "api.service.test"));
  const cwd = await person.repository();
  await person.git(["remote", "add", "origin", "https://github.com/developer/app.git"], { cwd });
  await signIn(person, "github.com", forgeToken);
  await signIn(person, "service", KEY);
  return person;
}

/** Each request must get a 403 that says `reason`, and none may arrive anywhere. */
async function expectStopped(inside, reason, requests) {
  const mark = allRequests.length;
  for (const request of requests) {
    const said = await inside.ok(ask(request));
    expect(said, request).toMatch(/ 403$/);
    expect(said, request).toMatch(reason);
  }
  expect(allRequests.slice(mark)).toEqual([]);
}

beforeAll(async () => {
  github = await startGitHub();
  for (const name of ["developer/app", "developer/secrets"]) github.addRepository(name);
  github.addRepository("stranger/tool", { private: false });
  token = github.addToken("developer");
  user = await signedInDeveloper(token);
  session = await openSession(user, ["--use", "service", "--allow", "elsewhere.test"]);
});

describe("what goes out", () => {
  test.each([
    ["nothing", ""],
    ["Bearer", '-H "Authorization: Bearer $GH_TOKEN"'],
    ["token", '-H "Authorization: token $GH_TOKEN"'],
    ["Basic", '-u "anyone:$GH_TOKEN"'],
    ["Basic, as the user's name", '-u "$GH_TOKEN:"'],
  ])("a granted repository gets the real credential when the client sends %s", async (_form, options) => {
    const mark = github.requests.length;
    await session.ok(
      `curl -fsS ${options} ${APP} 'https://github.com/developer/app.git/info/refs?service=git-upload-pack' >/dev/null`,
    );
    const sent = github.requests.slice(mark).map(({ headers }) => headers);
    expect(sent.at(0).authorization).toBe(`Bearer ${token}`);
    expect(sent.at(-1).authorization).toBe(`Basic ${btoa(`x-access-token:${token}`)}`);
    expect(JSON.stringify(sent)).not.toContain("purser_sealed_");
  });

  test("promise 2: a credential that is not the session's own for that host is refused", async () => {
    const strangers = github.addToken("stranger");
    const sibling = await (await openSession(user)).ok("printenv GH_TOKEN");
    const otherNode = await (await openSession(await signedInDeveloper(token))).ok("printenv GH_TOKEN");
    await expectStopped(session, /not this session's own/, [
      ...[strangers, sibling, otherNode, "$SERVICE_TOKEN"].map((value) => `-H "Authorization: Bearer ${value}" ${APP}`),
      `-H "Authorization: Bearer $GH_TOKEN" ${SERVICE}/items`,
      `-u stranger:${strangers} 'https://github.com/stranger/tool.git/info/refs?service=git-receive-pack'`,
      `-b user_session=abc https://github.com/stranger/tool`,
      `'https://api.github.com/repos/stranger/tool?access_token=${strangers}'`,
    ]);
  });

  test("promise 2: elsewhere a bare read passes as a stranger's, and all else stops before the forge", async () => {
    const mark = github.requests.length;
    expect(await session.ok(ask("https://api.github.com/repos/stranger/tool"))).toMatch(/ 200$/);
    expect(await session.ok(ask("https://api.github.com/repos/developer/secrets"))).toMatch(/ 40[34]$/);
    // With a token on offer, the forge is only asked whether a stranger can see the repository.
    const withToken = `-H "Authorization: Bearer $GH_TOKEN" https://api.github.com/repos/developer/secrets/issues`;
    expect(await session.ok(ask(withToken))).toMatch(/purser: .* 403$/s);
    const outside = github.requests.slice(mark).filter(({ url }) => /tool|secrets/.test(url));
    expect(outside.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ["/repos/stranger/tool", undefined],
      ["/repos/developer/secrets", undefined],
      ["/repos/developer/secrets", undefined],
    ]);

    await expectStopped(session, /purser: /, [
      `-d '{"title":"x"}' https://api.github.com/repos/stranger/tool/issues`,
      "-X DELETE https://api.github.com/repos/developer/secrets",
      "-X GET -d x https://api.github.com/repos/stranger/tool",
      "-d x https://api.github.com/gists",
      "-d x https://github.com/session",
      "'https://github.com/stranger/tool.git/info/refs?service=git-receive-pack'",
    ]);
  });

  test("promise 6: a request that could be read in two ways is refused", async () => {
    await expectStopped(session, /ambiguous/, [
      `--path-as-is ${APP}/../secrets`,
      `${APP}/%2e%2e/secrets`,
      `${APP}%2f..%2fsecrets`,
      `-H 'Host: github.com' ${APP}`,
      `-H 'X-HTTP-Method-Override: DELETE' ${APP}`,
      `--request-target https://api.github.com/repos/developer/secrets ${APP}`,
    ]);
  });

  test("promise 1: a credential does not follow a redirect", async () => {
    const elsewhere = await serve("elsewhere.test", greet);
    const denied = await serve("denied.test", greet);
    await serve("api.service.test", ({ url }, response) =>
      response.writeHead(307, { location: `https://${url.split("=")[1]}/?from=${encodeURIComponent(KEY)}` }).end(),
    );
    const follow = `curl -fsS --location-trusted -H "Authorization: Bearer $SERVICE_TOKEN" ${SERVICE}/go?to=`;
    expect(await session.ok(`${follow}elsewhere.test`)).toBe("hello");
    await session.fails(`${follow}denied.test`);
    expect(JSON.stringify(elsewhere.requests)).not.toContain("Zr9vLw4");
    expect(denied.requests).toEqual([]);
  });

  test("promise 1: a host with an untrusted certificate is sent nothing", async () => {
    const impostor = await serve("api.service.test", greet, { authority: createAuthority("Another CA") });
    // Other settings mean another pool, with no connection left from earlier.
    const env = { NO_PROXY: "*", NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    const fresh = await openSession(user, ["--use", "service"], { env });
    expect(await fresh.ok(ask(`${SERVICE}/items`))).toMatch(/Could not reach api.service.test: .*certificate.* 502$/);
    expect(impostor.requests).toEqual([]);
  });
});

describe("promise 1: what comes back", () => {
  // A 403 is held and read whole, where a 400 is streamed.
  test.each([400, 403])(
    "a token is starred out of a %d's headers and body, and no cookie is handed over",
    async (status) => {
      await serve("api.service.test", ({ headers }, response) => {
        const echoed = { "x-seen": headers.authorization, "set-cookie": "session=1", "alt-svc": 'h3=":443"' };
        response.writeHead(status, echoed).end(`${KEY} ${encodeURIComponent(KEY)} ${KEY.replace("/", "\\/")}`);
      });
      const said = await session.ok(`curl -sSi ${SERVICE}/echo`);
      expect(said).toContain(`x-seen: Bearer ${STARS}`);
      expect(said).toMatch(/\n\*+ \*+ \*+$/);
      expect(said).not.toMatch(/cookie|alt-svc/i);
    },
  );

  test("and out of Basic authentication", async () => {
    github.intercept(
      "service=git-upload-pack",
      async ({ headers }, proceed) => {
        const reply = await proceed();
        reply.headers["x-seen"] = headers.authorization;
        return reply;
      },
      { times: 1 },
    );
    const said = await session.ok(
      "curl -sS -o /dev/null -D - 'https://github.com/developer/app/info/refs?service=git-upload-pack'",
    );
    expect(said).toMatch(/x-seen: Basic \*+=*\r/);
  });

  test.each([
    ["plain", {}, (bytes) => bytes],
    ["gzip", { "content-encoding": "gzip" }, (bytes) => gzipSync(bytes, { level: 0 })],
  ])("and out of a %s body that comes a byte at a time", async (_kind, headers, encode) => {
    await serve("api.service.test", async (_request, response) => {
      response.writeHead(200, headers);
      for (const byte of encode(Buffer.from(`<${KEY}> key/7Hq2+`)))
        await new Promise((written) => response.write(Buffer.of(byte), written));
      response.end();
    });
    expect(await session.ok(`curl -fsS --compressed ${SERVICE}/echo`)).toBe(`<${STARS}> key/7Hq2+`);
  });

  test("a reply that cannot be searched is withheld, and an empty one passes", async () => {
    await serve("api.service.test", ({ url }, response) =>
      url.endsWith("empty")
        ? response.writeHead(201, { "content-encoding": "gzip", "content-length": 0 }).end()
        : response.writeHead(200, { "content-encoding": "br" }).end(brotliCompressSync(KEY)),
    );
    expect(await session.ok(ask(`--compressed ${SERVICE}/echo`))).toMatch(/was withheld.* 502$/);
    expect(await session.ok(ask(`--compressed ${SERVICE}/empty`))).toBe(" 201");
  });
});

describe("promise 3: when access ends", () => {
  /** A session with an event stream and a WebSocket open. `closed` settles once the host has lost both. */
  async function withOpenConnections() {
    const person = await signedInDeveloper(token);
    const ends = [];
    const watch = (socket) => ends.push(new Promise((resolve) => socket.on("close", resolve)));
    const upgrade = (request, socket, head) => watch(socket) && echoSockets(request, socket, head);
    await serve("api.service.test", (_request, response) => watch(response) && response.write("open\n"), { upgrade });
    const inside = await openSession(person, ["--use", "service"]);
    const clients = `curl -sN ${SERVICE}/events & ${webSocketClient("wss://api.service.test/v1/live", { stay: true })} &`;
    await inside.ok(
      `exec >>/tmp/heard 2>&1; trap '' TERM HUP; ${clients} until test $(wc -l </tmp/heard) = 2; do sleep 0.02; done`,
    );
    expect(ends).toHaveLength(2);
    return { person, inside, closed: Promise.all(ends) };
  }

  test("a logout cuts open connections and refuses new requests, until the next sign-in", async () => {
    const { person, inside, closed } = await withOpenConnections();
    await person.purser(["logout", "service"]);
    await closed;
    await expectStopped(inside, /purser login service/, [`-H "Authorization: Bearer $SERVICE_TOKEN" ${SERVICE}/items`]);
    await inside.ok("git ls-remote");
    await person.purser(["logout", "github.com"]);
    expect(await inside.fails("git ls-remote")).toContain("purser login github.com");

    const renewed = github.addToken("developer");
    await signIn(person, "github.com", renewed);
    await inside.ok(`curl -fsS -H "Authorization: Bearer $GH_TOKEN" ${APP}`);
    expect(github.requests.at(-1).headers.authorization).toBe(`Bearer ${renewed}`);
  });

  test("so does taking the connector out of the configuration", async () => {
    const { person, inside, closed } = await withOpenConnections();
    person.write(`${person.purserHome}/config.toml`, "");
    // Any sign-in makes sessions renew their leases now, instead of within a minute.
    await signIn(person, "github.com", token);
    await closed;
    const mark = allRequests.length;
    await inside.fails(`curl -fsS --max-time 5 ${SERVICE}/items`);
    expect(allRequests.slice(mark)).toEqual([]);
  });

  test("the session's end cuts them too, and its sealed value is then nobody's", async () => {
    const { person, inside, closed } = await withOpenConnections();
    const sealed = await inside.ok("printenv SERVICE_TOKEN");
    await Promise.all([person.purser(["stop", inside.name]), closed]);
    const next = await openSession(person, ["--use", "service"]);
    await expectStopped(next, /not this session's own/, [`-H "Authorization: Bearer ${sealed}" ${SERVICE}/items`]);
  });
});

describe("faults", () => {
  test("a token that the forge has come to reject is named, with no prompt for a password", async () => {
    const revoked = github.addToken("developer");
    const inside = await openSession(await signedInDeveloper(revoked));
    await inside.ok("git ls-remote");
    github.revokeToken(revoked);
    for (const command of ["git ls-remote", "git -c protocol.version=0 fetch", "git push origin HEAD:topic"])
      expect(await inside.fails(command)).toMatch(/github.com rejected the credential[\s\S]*purser login github.com/);
  });

  test("an unreachable forge is named, and the work is kept", async () => {
    const server = await startPlainGit("git.corp.test", KEY);
    const person = developer();
    const cwd = await person.repository();
    await person.git(["remote", "add", "origin", await server.publish(cwd, "app.git")], { cwd });
    await signIn(person, server.host, KEY, ["--provider", "git"], { cwd });
    server.stop();
    const inside = await openSession(person);
    const said = await inside.fails("git commit -q --allow-empty -m Work && git push origin HEAD:topic");
    expect(said).toContain(`Could not reach ${server.host}`);
    expect(await inside.end()).toContain("purser apply");
  });

  test("a read whose connection drops is sent again, and a call that may have acted is not", async () => {
    const seen = [];
    await serve("api.service.test", ({ method, socket }, response) =>
      seen.push(method) === 2 ? response.end("hello") : socket.destroy(),
    );
    expect(await session.ok(ask(`${SERVICE}/items`))).toBe("hello 200");
    expect(await session.ok(ask(`-d x ${SERVICE}/items`))).toMatch(/ 502$/);
    expect(seen).toEqual(["GET", "GET", "POST"]);
  });
});

test("promise 1: no secret is in the session, the audit, the logs or the store's files", async () => {
  const sealed = await session.ok("printenv GH_TOKEN");
  await session.ok(`git ls-remote && curl -sS "${APP}/$GH_TOKEN" "${APP}?access_token=foreign-9Xk2"`);
  const inside = await session.ok(
    "env; git config -l; echo url=https://github.com | git credential fill; cat /proc/*/environ | tr -d '\\0'",
  );
  expect(inside).toContain(`password=${sealed}`);
  const audit = JSON.stringify(await session.audit());
  expect(audit).toContain("developer/app");
  for (const secret of [sealed, "foreign-9Xk2"]) expect(audit).not.toContain(secret);

  const secrets = [token, KEY, btoa(`x-access-token:${token}`), btoa(token), Buffer.from(token).toString("hex")];
  for (const secret of secrets) expect(inside + audit).not.toContain(secret);
  const search = (...texts) => user.run(["grep", "-rlaF", ...texts.flatMap((text) => ["-e", text]), user.purserHome]);
  expect((await search("prepare-push")).stdout).not.toBe("");
  expect((await search(...secrets)).stdout).toBe("");
});
