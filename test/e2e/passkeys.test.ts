import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import { askedFor, type Device, newDevice, postTo, startBrowser, waitingAtLink } from "../support/approving.ts";
import { cleanUp } from "../support/clean-up.ts";
import { auditOf } from "../support/github-user.ts";
import { mergingOnGitHub, REPOSITORY } from "../support/merging.ts";
import { type OpenSession, openSession } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const pushTag = (name) => `git tag -f ${name} >/dev/null; git push origin ${name}`;
const errorOf = async (reply) => (await (await reply).json()).error?.message;

async function statusOf(url: string, headers = {}) {
  const [reply] = await once(get(url, { headers, agent: false }), "response");
  return reply.resume().statusCode;
}

// These tell one story, in order: before a passkey, with one, and after the last is removed.
describe.skipIf(!peer("chromium") || !peer("gh") || !peer("curl"))("the approval page", () => {
  let world: Awaited<ReturnType<typeof mergingOnGitHub>>;
  let user: typeof world.user;
  let session: OpenSession;
  let laptop: Device;
  const json = async (...args) => JSON.parse(await outputOf(user.purser([...args, "--json"])));
  const stateOf = async ({ id }) => (await json("approvals", "show", id)).state;
  const tags = () => Object.keys(world.github.refs(REPOSITORY)).filter((ref) => ref.startsWith("refs/tags/"));

  beforeAll(async () => {
    world = await mergingOnGitHub();
    user = world.user;
    [session, laptop] = await Promise.all([openSession(user), startBrowser().then(newDevice)]);
  });

  test("without a passkey it only shows, and shows text as text", async () => {
    const text = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
    const release = `gh api repos/${REPOSITORY}/releases -f tag_name=v0 -f body=$'${text}\\u202e\\e[2J\\ndraft: true'`;
    const asked = await askedFor(session, release);
    const reply = await laptop.page.goto(asked.link);
    expect(reply.headers()["content-security-policy"]).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    const exact = `body: ${text}⟨U+202E⟩⟨U+001B⟩[2J`;
    expect(await laptop.page.textContent("article")).toContain(`${exact}\n    draft: true`);
    expect(await laptop.page.textContent("footer")).toContain(`purser approve ${asked.id}`);
    expect(await laptop.page.locator("body img, body script, button").count()).toBe(0);
    expect(await outputOf(user.purser(["approvals", "show", asked.id]))).toContain(`│ ${exact}\n  │     draft: true`);

    for (const step of ["challenge", "approve", "deny"])
      expect(await errorOf(postTo(`${asked.link}/${step}`))).toBe("You have no passkey.");
    expect(await stateOf(asked)).toBe("pending");
  });

  test("it shows nothing without the link, under another name, to another origin or in a frame", async () => {
    const [{ link, id }, other] = [await askedFor(session, pushTag("v1")), await askedFor(session, pushTag("v2"))];
    const { origin, port } = new URL(link);
    expect(await statusOf(link)).toBe(200);
    expect((await fetch(`${origin}/api/v1/approvals`)).status).toBe(401);
    const without = [
      `${link.slice(0, -1)}/view`,
      `${origin}/approve/${id}`,
      link.slice(0, -1),
      link.replace(id, other.id),
    ];
    for (const url of [...without, link.replace(id, `${id}-${other.id}`)]) expect(await statusOf(url), url).toBe(404);
    for (const host of [`127.0.0.1:${port}`, `rebound.test:${port}`, "localhost"])
      expect(await statusOf(link, { host }), host).toBe(403);
    for (const from of ["http://localhost:1", "https://elsewhere.test", "null"]) {
      expect(await statusOf(link, { origin: from })).toBe(403);
      expect((await postTo(`${link}/deny`, {}, from)).status).toBe(403);
    }
    expect((await fetch(`${link}/deny`, { method: "POST" })).status).toBe(403);

    const site = createServer((_, reply) =>
      reply.setHeader("content-type", "text/html").end(`<iframe src="${link}">x</iframe>`),
    );
    await once(site.listen(0, "127.0.0.1"), "listening");
    cleanUp(() => site.close().closeAllConnections());
    await laptop.page.goto(`http://localhost:${site.address().port}/`);
    expect(await laptop.page.frames()[1].content()).not.toContain(id);
  });

  test("promise 2: no session reaches it, whatever its grant names", async () => {
    const { link } = await askedFor(session, pushTag("v1"));
    const { port, pathname } = new URL(link);
    const neighbour = createServer((_, reply) => reply.end("a neighbour"));
    await once(neighbour.listen(0), "listening");
    cleanUp(() => neighbour.close().closeAllConnections());
    const free = neighbour.address().port;
    const aliases = { "four.test": "127.0.0.1", "six.test": "::1", "mapped.test": "::ffff:127.0.0.1" };
    for (const [name, address] of Object.entries(aliases)) appendFileSync("/etc/hosts", `${address} ${name}\n`);

    const names = [...Object.keys(aliases), "localhost", "127.0.0.1"];
    for (const name of ["localhost", "127.0.0.1"])
      expect((await user.purser(["allow", session.name, `${name}:${port}`])).stderr).toContain("for you alone");
    await session.allow(
      ...Object.keys(aliases).map((name) => `${name}:${port}`),
      ...names.map((name) => `${name}:${free}`),
    );
    for (const name of Object.keys(aliases))
      expect(await session.ok(`curl -sS http://${name}:${free}/`), name).toBe("a neighbour");
    for (const name of [...names, "[::1]", "0.0.0.0"])
      await session.fails(`curl -fsSg -m 5 -H 'host: localhost:${port}' http://${name}:${port}${pathname}`);
    expect(await session.ok("purser status")).toContain(`four.test:${port} may lead to Purser's approval page`);
  });

  test("promise 5: a passkey approves gh pr merge, and a terminal no longer can", async () => {
    const spare = await waitingAtLink(user, ["passkey", "add", "spare"]);
    const used = await laptop.enrol(user, "laptop");
    expect([await statusOf(used), await statusOf(spare.link), (await spare.done).code]).toEqual([404, 404, 1]);
    expect(await json("passkey", "list")).toMatchObject([{ name: "laptop" }]);

    const change = world.open("topic");
    const merge = `gh pr merge ${change} --squash`;
    const asked = await askedFor(session, merge);
    const inTerminal = await user.purser(["approve", asked.id, "--yes"]);
    expect([inTerminal.code, inTerminal.stderr]).toEqual([1, expect.stringContaining(asked.link)]);
    await session.fails(merge);
    expect(world.writes()).toEqual([]);

    await laptop.page.goto(asked.link);
    const shown = await laptop.page.textContent("article");
    for (const part of [world.tip("topic"), "squash", "Add topic", "+topic"]) expect(shown).toContain(part);
    const waiting = session.ok(`purser approvals wait ${asked.id} && ${merge}`);
    await laptop.approve(asked.link);
    await waiting;
    expect(world.stateOf(change)).toBe("merged");
    expect(await auditOf(user)).toContainEqual(
      expect.objectContaining({ action: "approve", reason: "by passkey laptop" }),
    );
  });

  test("a signature is good for its own approval or batch only, once, and with the user verified", async () => {
    const [one, two, three] = [
      await askedFor(session, pushTag("v1")),
      await askedFor(session, pushTag("v2")),
      await askedFor(session, pushTag("v3")),
    ];
    const batch = await waitingAtLink(user, ["approve", one.id, two.id]);
    const signed = await laptop.signFor(one.link);
    for (const { link } of [two, batch])
      expect(await errorOf(postTo(`${link}/approve`, signed))).toContain("something else");
    const forged = {
      ...signed,
      response: { ...signed.response, signature: (await laptop.signFor(two.link)).response.signature },
    };
    expect(await errorOf(postTo(`${one.link}/approve`, forged))).toContain("signature is wrong");
    expect(await errorOf(postTo(`${one.link}/approve`, signed))).toContain("has been used");
    for (const nonsense of [null, [], { id: signed.id }])
      expect((await postTo(`${one.link}/approve`, nonsense)).status).toBe(409);
    await laptop.skipVerification(true);
    expect(await errorOf(postTo(`${one.link}/approve`, await laptop.signFor(one.link)))).toMatch(/verif/i);
    await laptop.skipVerification(false);
    expect([await stateOf(one), await stateOf(two)]).toEqual(["pending", "pending"]);

    await laptop.approve(batch.link);
    expect((await batch.done).code).toBe(0);
    await laptop.page.goto(three.link);
    await laptop.press("Deny");
    await laptop.page.getByText("It is denied.").waitFor();
    await session.ok(`${pushTag("v1")} && ${pushTag("v2")}`);
    await session.fails(pushTag("v3"));
    expect(tags()).toEqual(["refs/tags/v1", "refs/tags/v2"]);
  });

  test("config.toml can raise authority, but lowering it takes the passkey", async () => {
    world.configure('authority = "off"');
    await askedFor(session, pushTag("v4"));
    expect(await json("authority")).toMatchObject({ authority: "sensitive", configured: "off" });
    const lowering = await waitingAtLink(user, ["authority", "lower"]);
    await laptop.approve(lowering.link);
    expect((await lowering.done).stdout).toMatch(/^off:/);
    await session.ok(pushTag("v4"));

    world.configure('authority = "all"');
    expect((await json("authority")).authority).toBe("all");
    world.configure("");
    expect((await json("authority")).authority).toBe("all");
  });

  test("permitting actions beforehand takes the passkey, for that command once", async () => {
    const lowering = await waitingAtLink(user, ["authority", "lower"]);
    await laptop.approve(lowering.link);
    await lowering.done;
    const flags = ["run", "--mode", "autonomous", "--permit", "tag", "--yes", "--"];
    const run = await waitingAtLink(user, [...flags, "sh", "-c", pushTag("v5")]);
    expect(await json("sessions")).toHaveLength(1);
    await laptop.approve(run.link);
    expect([(await run.done).code, tags().includes("refs/tags/v5")]).toEqual([0, true]);

    const again = await waitingAtLink(user, [...flags, "sh", "-c", pushTag("v5")]);
    await postTo(`${again.link}/deny`);
    expect((await again.done).code).toBe(125);
    const idle = await waitingAtLink(user, flags.with(-1, "--detach").concat("--name", "idle", "--", "sleep", "60"));
    await laptop.approve(idle.link);
    await idle.done;
    const widening = await waitingAtLink(user, ["allow", "idle", "--repo", "developer/other"]);
    await postTo(`${widening.link}/deny`);
    expect([(await widening.done).code, JSON.stringify(await json("sessions")).includes("/other")]).toEqual([1, false]);
    const lease = await waitingAtLink(user, ["lease", "shared", "--session", session.name, "--yes"]);
    await postTo(`${lease.link}/deny`);
    expect((await lease.done).code).toBe(1);
  });

  test("an approval outlives the daemon, and its link leaves the port that anybody could have taken meanwhile", async () => {
    const { id, link } = await askedFor(session, pushTag("v6"));
    await outputOf(user.purser(["daemon", "stop", "--force"]));
    const moved = (await json("approvals", "show", id)).link;
    expect(new URL(moved).port).not.toBe(new URL(link).port);
    await laptop.approve(moved);
  });

  test("only a passkey adds or removes one", async () => {
    const adding = await waitingAtLink(user, ["passkey", "add", "key"]);
    const stranger = await newDevice(laptop.page.context().browser());
    await stranger.page.goto(adding.link);
    const { challenge } = await (await postTo(`${adding.link}/challenge`)).json();
    const own = await stranger.page.evaluate(
      async (json) =>
        (
          await navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(json) })
        ).toJSON(),
      {
        ...{ challenge, rp: { name: "Purser" }, user: { id: "AA", name: "stranger", displayName: "" } },
        pubKeyCredParams: [{ type: "public-key", alg: -7 }],
      },
    );
    expect(await errorOf(postTo(`${adding.link}/add`, own))).toContain("something else");

    await laptop.page.goto(adding.link);
    await laptop.press("Confirm with a passkey");
    await laptop.page.getByRole("button", { name: "Create the passkey" }).waitFor();
    await laptop.swapKey();
    await laptop.press("Create the passkey");
    expect((await adding.done).code).toBe(0);

    for (const [name, before] of [
      ["laptop", 2],
      ["key", 1],
    ]) {
      const removing = await waitingAtLink(user, ["passkey", "remove", name]);
      expect(await json("passkey", "list")).toHaveLength(before);
      await laptop.approve(removing.link);
      expect((await removing.done).code).toBe(0);
    }
    expect(await json("passkey", "list")).toEqual([]);
  });
});
