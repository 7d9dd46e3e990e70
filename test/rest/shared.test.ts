import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createApiClassifier } from "../../src/providers/gitea/api/index.ts";
import { createRestClassifier } from "../../src/providers/github/rest/index.ts";
import { TEXT_BODY_LIMIT } from "../../src/providers/rest/json-body.ts";
import { TRUSTED_FOR_MS } from "../../src/providers/rest/repository-names.ts";
import { sessionOn, spell } from "./harness.ts";

const SEEDED = { seed: 20, numRuns: 300 };

describe.each([
  ["GitHub", createRestClassifier, "https://api.github.com"],
  ["Gitea", createApiClassifier, "https://forge.test/git/api/v1"],
])("%s", (_forge, create, apiUrl) => {
  const session = (granted?) => sessionOn(create, apiUrl, granted);
  const write = "PUT /repos/acme/app/contents/a.txt";

  describe("a body that decides the action", () => {
    test.each([
      ["a key in another case", write, { branch: "fix", Branch: "main" }, {}, 'field "Branch"'],
      ["a nested unknown key", write, { author: { role: "x" } }, {}, 'field "author.role"'],
      ["a field of another type", write, { branch: ["fix", "main"] }, {}, 'field "branch" is wrong'],
      ["a key that holds an escape code", write, { "\u001b[2J": 1 }, {}, 'field "?[2J"'],
      ["a query parameter", `${write}?branch=main`, { branch: "fix" }, {}, 'query parameter "branch"'],
      ["a form", write, "branch=main", { "content-type": "application/x-www-form-urlencoded" }, "not declared as JSON"],
      ["a form in disguise", write, {}, { "content-type": "application/json; a=form-urlencoded" }, "not declared"],
      ["no content type", write, {}, { "content-type": undefined }, "not declared as JSON"],
      ["a second value", write, '{"branch":"fix"}{"branch":"main"}', {}, "not valid JSON"],
      ["deep nesting", write, `{"author":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, {}, "nested more than 100 deep"],
      ["too much", "POST /repos/acme/app/issues", { body: "a".repeat(TEXT_BODY_LIMIT) }, {}, "Over 1048576 bytes"],
      ["a read", "GET /repos/acme/app/issues", {}, {}, "a read with a body"],
    ])("is refused with %s", async (_fault, line, body, headers, cause) => {
      await expect(async () => session().classify(line, body, headers)).rejects.toThrow(cause);
    });

    test("is forwarded as judged, with the default branch spelled out", async () => {
      const repeated = await session().classify(write, '{"branch":"main","br\\u0061nch":"fix"}');
      expect([spell(repeated.actions[0]), String(repeated.body)]).toEqual([
        "push update refs/heads/fix",
        '{"branch":"fix"}',
      ]);
      expect(String((await session().classify(write, {})).body)).toBe('{"branch":"main"}');
    });

    test("names the judged branch once, or is refused, whatever its keys", async () => {
      const key = fc.constantFrom("branch", "branch", "Branch", "message", "__proto__", "ref");
      const value = fc.oneof(fc.constantFrom("fix", "main", "", null, "heads/main", "main "), fc.string());
      let accepted = 0;
      const property = fc.asyncProperty(fc.array(fc.tuple(key, value), { maxLength: 3 }), async (fields) => {
        const sent = `{${fields.map((field) => field.map((part) => JSON.stringify(part)).join(":"))}}`;
        if ((await session().meaning(write, sent)) === "refused: unclear-request") return;
        const { actions, body } = await session().classify(write, sent);
        const forwarded = JSON.parse(body);
        expect(JSON.stringify(forwarded)).toBe(String(body));
        expect(Object.keys(forwarded).filter((name) => name !== "message")).toEqual(["branch"]);
        expect(actions[0].update.ref).toBe(`refs/heads/${forwarded.branch}`);
        accepted++;
      });
      await fc.assert(property, SEEDED);
      expect(accepted).toBeGreaterThan(50);
    });
  });

  test.each(["issues/01/timeline", "issues/+1/timeline", "issues/1%2Ftimeline", "issues/1/x%2F..%2Ftimeline"])(
    "%s does not get round the timeline's filter",
    async (route) => {
      expect(await session().meaning(`GET /repos/acme/app/${route}`)).toMatch(/^refused/);
    },
  );

  test("no path outside the grant is tied to it, or causes a lookup there", async () => {
    const place = fc.constantFrom("repos/acme/secret", "repos/acme/app2", "repos/acme%2Fapp/x", "repositories/9");
    const word = fc.constantFrom(..."issues pulls 1 comments merge contents compare acme app a...acme:b".split(" "));
    const method = fc.constantFrom("GET", "POST", "PUT", "PATCH", "DELETE");
    const property = fc.asyncProperty(method, place, fc.array(word, { maxLength: 3 }), async (verb, start, rest) => {
      const { meaning, lookups } = session(["acme/app"]);
      expect(await meaning(`${verb} /${[start, ...rest].join("/")}`)).toMatch(/^refused|^[\w-]+ @(?!account)[\w/]+$/);
      expect(lookups.filter((route) => route !== "repos/acme/app")).toEqual([]);
    });
    await fc.assert(property, SEEDED);
  });

  test("a plain read is classified at once, and a busy session costs one lookup a half minute", async () => {
    const { classify, clock, lookups } = session();
    for (; clock.now < 5 * TRUSTED_FOR_MS; clock.now += 1000) {
      expect(classify("GET /repos/acme/app/labels")).toEqual({
        actions: [{ name: "read", resource: { kind: "repository", path: "acme/app" } }],
      });
      await new Promise(setImmediate);
    }
    expect(lookups).toHaveLength(10);
  });

  describe("after a rename", () => {
    async function renamed() {
      const live = session(["acme/app"]);
      expect(await live.meaning("GET /repositories/1")).toBe("read");
      const record = { id: 1, full_name: "acme/new", default_branch: "main" };
      Object.assign(live.forge, { "repos/acme/app": "repositories/1", "repositories/1": record });
      return live;
    }
    const other = (full_name) => ({ id: 7, full_name, default_branch: "main" });

    test.each(["repos/acme/app", "repos/Acme/New", "repositories/1"])("%s still works", async (place) => {
      const { meaning, forge } = await renamed();
      forge["repos/acme/new/issues/3"] = forge["repos/acme/app/issues/3"];
      expect(await meaning(`GET /${place}/pulls`)).toBe("read");
      expect(await meaning(`PATCH /${place}/issues/3`, { state: "closed" })).toBe("close-own");
    });

    test("its own description is not withheld", async () => {
      const reply = { id: 1, full_name: "acme/new", private: true };
      expect(JSON.parse(await (await renamed()).received("GET /repositories/1", reply))).toEqual(reply);
    });

    test("git's actions follow it too", async () => {
      const { names, context } = await renamed();
      const actions = ["acme/new", "acme/secret"].map((path) => ({
        name: "fetch",
        resource: { kind: "repository", path },
      }));
      expect((await names.apply({ actions }, context)).actions.map(spell)).toEqual(["fetch", "fetch @acme/secret"]);
    });

    test("a repository that takes the old name inherits nothing", async () => {
      const { meaning, forge, clock } = await renamed();
      forge["repos/acme/app"] = other("acme/app");
      clock.now += TRUSTED_FOR_MS + 1;
      expect(await meaning("GET /repos/acme/app/pulls")).toBe("refused: repository-replaced");
      expect(await meaning("GET /repositories/7")).toBe("read @elsewhere");
      expect(await meaning("GET /repos/acme/new/pulls")).toBe("read");
      expect(await meaning("POST /repos/acme/new/labels", {})).toBe("refused: repository-replaced");
    });

    test("a write to a taken name is refused at once, and a new session may be granted it", async () => {
      const { meaning, forge, context } = await renamed();
      forge["repos/acme/app"] = other("acme/app");
      expect(await meaning("POST /repos/acme/app/labels", {})).toBe("refused: repository-replaced");
      context.repositories = context.repositories.map((grant) => ({ ...grant }));
      expect(await meaning("POST /repos/acme/app/labels", {}), "widened").toBe("refused: repository-replaced");
      context.client = context.client.bind(undefined);
      expect(await meaning("POST /repos/acme/app/labels", {})).toBe("label");
    });

    test("a repository that takes a later name inherits nothing", async () => {
      const { meaning, forge } = await renamed();
      expect(await meaning("GET /repos/acme/new")).toBe("read");
      forge["repositories/1"] = { id: 1, full_name: "acme/newer" };
      expect(await meaning("GET /repos/acme/new")).toBe("read @acme/new");
    });

    test.each([500, "https://stranger.test/repositories/1", "repos/acme/app"])(
      "a write waits for a clear answer, which %s is not",
      async (answer) => {
        const { meaning, forge } = await renamed();
        forge["repos/acme/app"] = answer;
        expect(await meaning("POST /repos/acme/app/labels", {})).toBe("refused: forge-unclear");
      },
    );
  });
});

describe("replies", () => {
  const { received, classify } = sessionOn(createRestClassifier, "https://api.github.com");
  const app = { full_name: "Acme/App", private: true };
  const secret = { full_name: "acme/secret", private: true };
  const open = { full_name: "stranger/open", private: false };
  const link = (path: string) => `https://api.github.com/repos/${path}`;
  const crossReference = (repository) => ({ event: "cross-referenced", source: { issue: { title: "A", repository } } });
  const entry = (download_url: string) => ({ url: link("acme/app/contents/a"), download_url });
  const signed = entry("https://raw.githubusercontent.com/acme/app/main/a?token=secret");
  const sealed = entry("https://forge.test/sealed");

  test.each([
    ["", { ...app, temp_clone_token: "secret", parent: secret, source: open }, { ...app, parent: null, source: open }],
    ["/pulls", [{ head: { repo: secret }, base: { repo: app } }], [{ head: { repo: null }, base: { repo: app } }]],
    ["/actions/runs/01", { head_repository: secret }, { head_repository: null }],
    ["/forks", [secret, open, { ...open, internal: true }, { ...open, owner: { visibility: "limited" } }], [open]],
    ["/issues/1/timeline", [secret, open, app].map(crossReference), [open, app].map(crossReference)],
    ["/issues/1/events", [{ commit_url: link("acme/secret/commits/a") }, { commit_url: null }], [{ commit_url: null }]],
    ["/issues/1/sub_issues", [{ repository_url: link("acme/secret") }], []],
    ["/issues/1", { parent_issue_url: link("acme/secret/issues/1") }, { parent_issue_url: null }],
    ["/events", [{ payload: { forkee: secret } }], []],
    ["/contents/a", signed, sealed],
    ["/contents", [signed], [sealed]],
    ["/contents", { entries: [signed] }, { entries: [sealed] }],
  ])("of /repos/acme/app%s are filtered", async (route, reply, expected) => {
    expect(JSON.parse(await received(`GET /repos/acme/app${route}`, reply))).toEqual(expected);
  });

  test("of writes and searches are filtered", async () => {
    const reply = { base: { repo: { ...app, temp_clone_token: "secret" } } };
    expect(await received("PATCH /repos/acme/app/pulls/1", reply, { body: {} })).not.toContain("secret");
    expect(await received("GET /search/code?q=a", { items: [{ repository: secret }] })).toBe('{"items":[]}');
  });

  test("of /user hold only the public profile", async () => {
    const reply = { login: "developer", id: 1, email: "a@example.com", plan: {}, total_private_repos: 3 };
    expect(await received("GET /user", reply)).toBe('{"login":"developer","id":1}');
  });

  test.each([
    ["/issues/1/parent", { repository_url: link("acme/secret") }],
    ["/pulls", '[{"temp_clone_token":"secret"'],
  ])("of %s are withheld when they cannot be filtered", async (route, reply) => {
    await expect(received(`GET /repos/acme/app${route}`, reply)).rejects.toThrow(/withheld(?!.*secret)/);
  });

  test.each([
    ["/pulls/1", "diff --git a/a b/a\n"],
    ["/pulls/1", ""],
    ["/pulls/1", '{ "title":  "spaced" }'],
    ["/contents/a.json", '{ "temp_clone_token": "a", "download_url": "https://example.com/?token=a" }'],
  ])("of %s that need no change keep their bytes", async (route, reply) => {
    expect(await received(`GET /repos/acme/app${route}`, reply)).toBe(reply);
  });

  test("keep the digits of large ids", async () => {
    const reply = '{"id":9007199254740993,"score":1.5,"temp_clone_token":"a"}';
    expect(await received("GET /repos/acme/app", reply)).toBe('{"id":9007199254740993,"score":1.5}');
  });

  test.each([
    ["pulls/1", "application/vnd.github.v3.diff", false],
    ["pulls/1", "application/vnd.github.diff, application/json", true],
    ["pulls", "application/vnd.github.v3.diff", true],
    ["git/blobs/a", "*/*", false],
    ["actions/jobs/1/logs", "*/*", false],
  ])("of %s as %s are buffered: %s", async (route, accept, buffered) => {
    expect("rewriteReply" in (await classify(`GET /repos/acme/app/${route}`, undefined, { accept }))).toBe(buffered);
  });

  test("lose a private repository and a token at any depth", async () => {
    const steps = fc.array(fc.constantFrom("[]", "repo", "source", "issue", "repository"), { maxLength: 6 });
    const leaf = fc.constantFrom(secret, { ...app, temp_clone_token: "secret" });
    const property = fc.asyncProperty(fc.constantFrom("pulls", "forks"), steps, leaf, async (route, path, start) => {
      const item = path.reduce((inner, step) => (step === "[]" ? [inner] : { [step]: inner }), start);
      const reply = await received(`GET /repos/acme/app/${route}`, [item, open]);
      expect(reply).not.toContain("secret");
      expect(JSON.parse(reply).at(-1)).toEqual(open);
    });
    await fc.assert(property, SEEDED);
  });
});
