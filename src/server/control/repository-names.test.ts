import { expect, test } from "vitest";
import { parseRemoteUrl } from "../../git/remote-url.ts";
import { createProvider } from "../../providers/registry.ts";
import { readRepository } from "./repository-names.ts";

const directory = [
  { id: "gitlab.com", provider: "gitlab", basePath: "" },
  { id: "git.corp.test:8443", provider: "gitlab", basePath: "/gitlab" },
].map((connection) => ({ connection, provider: createProvider({ connection }) }));

function read(text: string) {
  const { connection, path, access } = readRepository(
    text,
    directory,
    parseRemoteUrl("git@gitlab.com:acme.io/app.git"),
  );
  return `${connection} ${path} ${access}`;
}

test.each([
  ["Acme/Sub/App:read", "gitlab.com acme/sub/app read"],
  ["acme.io/sub/app", "gitlab.com acme.io/sub/app write"],
  ["gitlab.com/acme/sub/app", "gitlab.com acme/sub/app write"],
  ["ssh://git@altssh.gitlab.com:443/acme/sub/app.git", "gitlab.com acme/sub/app write"],
  ["https://git.corp.test:8443/gitlab/acme/sub/app/-/issues/3", "git.corp.test:8443 acme/sub/app write"],
  ["https://git.corp.test:8443/acme/sub/app", "git.corp.test:8443 acme/sub/app write"],
  ["ssh://git@git.corp.test:2222/gitlab/app.git", "git.corp.test:8443 gitlab/app write"],
])("%s is %s", (text, repository) => {
  expect(read(text)).toBe(repository);
});

test("a host where nobody is signed in is not taken for a group", () => {
  expect(() => read("git.other.test/acme/app")).toThrow("nobody is signed in");
});

test("outside a checkout, a bare name is on the one forge that is signed in to, and is not guessed among several", () => {
  const signedIn = directory.map((entry) => ({ ...entry, signIn: {} }));
  expect(readRepository("acme/app", [directory[0], signedIn[1]], undefined).connection).toBe("git.corp.test:8443");
  expect(() => readRepository("acme/app", signedIn, undefined)).toThrow("is on github.com");
});
