import { describe, expect, test } from "vitest";
import { createAuthority } from "../support/certificates.ts";
import { serve } from "../support/front.ts";
import { failureOf, forgeAt } from "./forge.ts";

/** How every provider reports a forge that misbehaves. Each test stands in for the forge at `apiHost`. */
export function forgeFailureContract({ provider, host, apiHost = host, path = "developer/project" }) {
  describe("failures", () => {
    const forge = forgeAt(provider, host, "unused");
    const change = { path, number: 1 };
    const order = { head: "a".repeat(40), method: "merge", route: "direct" };
    const answering =
      (status, body, headers = {}) =>
      (_request, response) =>
        response.writeHead(status, headers).end(body);
    const said = (message) => JSON.stringify({ message });

    test.each([
      [
        "a dropped reply",
        (request) => request.resume().on("end", () => request.socket.destroy()),
        "passing",
        "unclear",
      ],
      ["a reset connection", (request) => request.socket._parent.resetAndDestroy(), "passing", "unclear"],
      ["a 502", answering(502, "<html>"), "passing", "unclear"],
      ["a sign-in page", answering(200, "<html>"), "passing", "unclear"],
      ["a 429", answering(429, ""), "passing", "passing"],
      ["a spent quota", answering(403, said("No"), { "x-ratelimit-remaining": "0" }), "passing", "passing"],
      ["a secondary limit", answering(403, said("You have exceeded a secondary rate limit")), "passing", "passing"],
      ["a 403", answering(403, said("Not yours")), "permanent", "permanent"],
      ["a 401", answering(401, said("Bad credentials")), "permanent", "permanent"],
    ])("promise 8: after %s, a write was sent once and is reported truly", async (_what, handler, read, write) => {
      const site = await serve(apiHost, handler);
      expect(await failureOf(forge.comments(change))).toMatchObject({ persistence: read });
      expect(await failureOf(forge.openChanges(change.path))).toMatchObject({ persistence: read });
      expect(await failureOf(forge.addComment(change, "Once"))).toMatchObject({ persistence: write });
      const merge = await failureOf(forge.merge(change, order));
      const writes = site.requests.filter(({ method, url }) => method !== "GET" && !url.endsWith("/graphql"));
      // A forge that has to read before it merges gets no further than that.
      expect([writes.length, merge.persistence]).toBeOneOf([
        [2, write],
        [1, read],
      ]);
    });

    test("a connection that was never made is passing, even for a write", async () => {
      await serve("untrusted.test", answering(200, ""), { authority: createAuthority() });
      for (const host of ["untrusted.test", "untrusted.test:4443"]) {
        const failure = await failureOf(forgeAt(provider, host, "unused").addComment(change, "Never"));
        expect(failure, host).toMatchObject({ code: "unreachable", persistence: "passing" });
      }
    });

    test("the forge's own words are kept, and made safe to print", async () => {
      await serve(
        apiHost,
        answering(422, JSON.stringify({ message: "Invalid\u001b[2J", errors: [{ message: "No such base" }] })),
      );
      expect((await failureOf(forge.retarget(change, "absent"))).message).toContain("Invalid\ufffd[2J; No such base");
    });
  });
}
