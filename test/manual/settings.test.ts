import { expect, test } from "vitest";
import { parseSettingsFile } from "../../src/platform/toml.ts";
import { repositoryConfigSchema } from "../../src/policy/settings.ts";
import { userConfigSchema } from "../../src/server/user-config.ts";
import { readManual, readPage } from "./pages.ts";

const SCHEMAS = { "config.toml": userConfigSchema, "purser.toml": repositoryConfigSchema };

const examples = readManual().flatMap(({ path, fences }) =>
  fences.filter(({ language }) => language === "toml").map(({ content }) => [path, content]),
);

test.each(examples)("an example in %s names its file on its first line, and is valid there", (_path, content) => {
  const [, file] = /^# (\S+)\n/.exec(content) ?? [];
  expect(Object.keys(SCHEMAS)).toContain(file);
  expect(() => parseSettingsFile(file, Buffer.from(content), SCHEMAS[file])).not.toThrow();
});

test.each(Object.entries(SCHEMAS))("the manual has every key of %s", (_file, { shape }) => {
  const named = readPage("docs/configuration.md").spans.map((span) => span.replace(/[[\]]|\..*/g, ""));
  expect(Object.keys(shape).filter((key) => !named.includes(key))).toEqual([]);
});
