import { posix } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readRequest } from "../../src/egress/request.ts";
import { Failure } from "../../src/platform/failure.ts";
import { hasEffect } from "../../src/policy/actions.ts";
import { decideRequest } from "../../src/policy/decide.ts";
import { grantOf } from "../policy/builders.ts";
import { FORGES } from "./forges.ts";
import { jsonChanges, mutated, splices, textSplices } from "./mutations.ts";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
const IN_PATHS = ["", ..."/ . .. ; ? & % %2F %2e %252F %00 %20 %3F %23 %5C %E2%84%AA : 0 A .json .git".split(" ")];
const SEGMENTS = ".. merge secret 9 constructor __proto__ ..%2F.. %2e%2e hooks".split(" ");
const PARAMETERS = "sudo=a _method=PUT branch=main branch[]=a a[b][c]=1 [=1 __proto__[a]=1 status=3 =".split(" ");
const KEYS = "branch Branch base state status labels ref sha body title force auto_merge path".split(" ");
const VALUES = ["main", "refs/heads/main", "../main", "a:b:c", "automerge", "/merge", "completed", "1", 3, ["a"]];

const part = (name, changes) => changes.map((change) => (request) => ({ ...request, [name]: change(request[name]) }));
const changes = [
  part("method", fc.constantFrom(...METHODS.map((method) => () => method))),
  part("url", textSplices(...IN_PATHS)),
  part(
    "url",
    splices(fc.subarray(SEGMENTS, { maxLength: 1 })).map((splice) => (url) => splice(url.split("/")).join("/")),
  ),
  part("url", fc.constantFrom(...PARAMETERS.map((pair) => (url) => `${url}${url.includes("?") ? "&" : "?"}${pair}`))),
  ...Array(3).fill(part("body", jsonChanges(KEYS, VALUES))),
];

describe.each(Object.entries(FORGES))("on %s", (_name, { provider, host, context, api, repository, ...forge }) => {
  const grant = grantOf({ repositories: context.repositories });
  const samples = forge.samples.map(([line, body]) => {
    const [method, route] = line.split(" ");
    return { method, url: route.startsWith("/") ? api + route : `${api}${repository}/${route}`, body };
  });

  /** What the request means, if it could go on with the credential. A refusal must give a cause and a fix. */
  async function admitted({ method, url, body, type = "application/json" }) {
    const bytes = body === undefined || Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    const message = { method, url, headers: { host, ...(bytes && { "content-type": type }) } };
    try {
      const request = readRequest(message, { present: bytes !== undefined, whole: async () => bytes }, host);
      const meaning = await provider.classify(request, context);
      const decisions = decideRequest(grant, context.repositories[0].connection, meaning.actions, true);
      expect(decisions).not.toEqual([]);
      return meaning.unsupported || decisions.some(({ outcome }) => outcome === "refuse") ? undefined : meaning;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      expect(error.problem).toMatchObject({ message: expect.stringMatching(/\w/), fix: expect.stringMatching(/\w/) });
    }
  }

  test("the samples are admitted as they stand, but for a read of secrets", async () => {
    const refused = [];
    for (const sample of samples) if (!(await admitted(sample))) refused.push(sample.url);
    expect(refused.filter((url) => !/(hooks|variables)$/.test(url))).toEqual([]);
  });

  test("promise 2: a changed request is refused, or stays in the grant and is forwarded as it was judged", async () => {
    const property = fc.asyncProperty(mutated(fc.constantFrom(...samples), changes), async (request) => {
      const meaning = await admitted(request);
      if (!meaning) return;
      const { actions, target: url = request.url, body = request.body, contentType: type } = meaning;
      const path = posix.normalize(decodeURIComponent(url.split("?")[0])).toLowerCase();
      // Azure DevOps' list of repositories is cut down to the grant on its way back.
      if (/\/_apis\/git\/repositories\/?$/.test(path)) expect(meaning.rewriteReply).toBeDefined();
      else if (actions.some(({ resource }) => resource.kind !== "account")) expect(path).toMatch(forge.granted);
      expect(actions.some(hasEffect)).toBe(!["GET", "HEAD"].includes(request.method));
      if (request.method !== "DELETE" && actions.some(hasEffect) && /\/(pulls|merge_requests)\/\d+\/merge\b/.test(path))
        expect(actions.map(({ name }) => name)).toContain("merge");
      if (!meaning.merge)
        expect((await admitted({ method: request.method, url, body, type }))?.actions).toEqual(actions);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("a reply of any shape is rewritten, or withheld with a reason", async () => {
    const rewriters = (await Promise.all(samples.map(admitted))).flatMap((meaning) => meaning?.rewriteReply ?? []);
    const holder = { id: 1, full_name: "acme/app", private: true, url: "https://forge.test/a?token=b" };
    const reply = { ...holder, head: { repo: holder }, repository: holder, value: [{ repository: holder }] };
    const replies = mutated(fc.constantFrom(reply, [reply]), [jsonChanges(Object.keys(reply), ["%", "https://"])]);
    const property = fc.asyncProperty(fc.constantFrom(...rewriters), replies, async (rewrite, json) => {
      try {
        await rewrite(Buffer.from(JSON.stringify(json) ?? ""), { sealUrl: () => "https://forge.test/sealed" });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each(METHODS)("promise 6: a route that no table lists is refused to %s", async (method) => {
    expect(await admitted({ method, url: `${api}${repository}/novelty` })).toBeUndefined();
  });

  test("promise 9: a refusal reaches the API's client with its cause and its fix", () => {
    const problem = { code: "example", message: "That is the cause.", fix: "This is the fix." };
    const { body } = provider.refusalReply(problem, { host, path: api + repository, headers: {} });
    expect(JSON.parse(body).message).toContain("That is the cause. This is the fix.");
  });
});
