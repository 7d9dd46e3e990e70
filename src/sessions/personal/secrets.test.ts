import * as fc from "fast-check";
import { expect, test } from "vitest";
import { redactText, redactTree } from "./secrets.ts";

const TOKEN = "Zq81mKw0Hn52pXv7Tb47cYe3";
const asShell = (text) => redactText(text, (name) => name === "GH_TOKEN");

test.each([
  `export NPM_TOKEN=${TOKEN}`,
  `PGPASSWORD='${TOKEN}' psql`,
  `set -gx SERVICE_API_KEY ${TOKEN}`,
  `curl -H "Authorization: Bearer ${TOKEN}" https://api.example.com`,
  `tool --api-key ${TOKEN}`,
  `const apiKey = "${TOKEN}";`,
  `  "client_secret": "${TOKEN}",`,
  `see https://example.com/feed?access_token=${TOKEN}&page=2`,
  `git clone https://developer:${TOKEN}@git.example.com/app`,
  `use ghp_${TOKEN} for this`,
  `curl -d done https://hooks.slack.com/services/T01234567/B01234567/${TOKEN}`,
  `curl https://discord.com/api/webhooks/123456789012/${TOKEN}${TOKEN}`,
  `curl https://api.telegram.org/bot123456789:AA${TOKEN}${TOKEN}/sendMessage`,
  `tracker login lin_api_${TOKEN}`,
])("takes the credential out of %s, and names the line", (line) => {
  for (const redact of [redactText, asShell]) {
    const { text, lines } = redact(`first\n${line}\nlast`);
    expect(text).toMatch(/^first\n.+\nlast$/);
    expect(text).not.toContain(TOKEN);
    expect(lines).toEqual([2]);
  }
});

test.each([
  "export MAX_THINKING_TOKENS=31999",
  'export PATH="$HOME/.local/bin:$PATH"',
  "export GOOGLE_APPLICATION_CREDENTIALS_FILE=~/keys/service.json",
  "alias gs='git status'",
  'PS1="\\u@\\h:\\w\\$ "',
  "Set your key to sk-xxxxxxxxxxxxxxxxxxxxxxxx",
])("leaves %s alone", (line) => {
  for (const redact of [redactText, asShell]) expect(redact(line)).toEqual({ text: line, lines: [] });
});

test.each([
  "export DB_PASSWORD=hunter",
  'export GH_TOKEN="$(gh auth token)"',
  "export HTTPS_PROXY=http://proxy.example.com:3128",
])("a shell does not run %s", (line) => {
  expect(asShell(line).text).toMatch(/^true # \w+ was left out/);
});

test("a line that others depend on keeps its shape", () => {
  expect(asShell("API_TOKEN=hunter \\\n  deploy").text).toBe("API_TOKEN=left-out-by-purser \\\n  deploy");
});

test("a file with a private key is left out whole", () => {
  expect(redactText(`a\n-----BEGIN PRIVATE KEY-----\n${TOKEN}\n`)).toEqual({ text: undefined, lines: [2] });
});

test("settings keep what only looks random", () => {
  const settings = {
    model: "claude-sonnet-4-5-20250929",
    hooks: { state: { start: { trusted_hash: `sha256:${"a1".repeat(32)}` } } },
    env: { TOKEN: `\${TOKEN}`, CLAUDE_CODE_MAX_OUTPUT_TOKENS: "32000" },
    env_key: "GATEWAY_API_KEY",
    args: ["/nix/store/0c3l4k1vqnm5h8p2x7zzd9r6wbfy1s2a-server/bin/server"],
  };
  expect(redactTree(settings, () => expect.unreachable())).toEqual(settings);
});

test("promise 1: no random token survives in settings, wherever it is put", async () => {
  const token = fc.stringMatching(/^[a-f][0-9][A-Za-z0-9]{18,40}$/);
  const place = fc.constantFrom(
    (secret) => ({ env: { ANYTHING: secret } }),
    (secret) => ({ headers: { "X-Custom": `Key ${secret}` } }),
    (secret) => ({ url: `https://mcp.example.com/s/${secret}/sse` }),
    (secret) => ({ args: ["-k", secret] }),
    (secret) => ({ permissions: { allow: [`Bash(curl -u me:${secret} *)`] } }),
    (secret) => ({ hooks: [{ command: `cd /tmp\nnotify ${secret}` }] }),
  );
  const holds = (secret, put) => !JSON.stringify(redactTree(put(secret), () => {})).includes(secret);
  await fc.assert(fc.property(token, place, holds), { seed: 1 });
});

test("a null in a list is no credential", () => {
  expect(redactTree({ keys: ["a", null] }, () => expect.unreachable())).toEqual({ keys: ["a", null] });
});
