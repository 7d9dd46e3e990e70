import { mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { netrcSecret } from "./netrc.ts";
import { UserTools } from "./tool.ts";

test("a settings file that cannot be read holds no token", () => {
  using home = mkdtempDisposableSync(join(tmpdir(), "home-"));
  mkdirSync(join(home.path, ".netrc"));
  expect(netrcSecret(new UserTools({ HOME: home.path }, undefined), "https://packages.example.test/")).toBeUndefined();
});
