import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cleanUp } from "../support/clean-up.ts";
import { developer } from "../support/developer.ts";
import { searchFor } from "../support/file-registry.ts";
import { startGitea } from "../support/gitea.ts";
import { monorepo } from "../support/monorepo.ts";
import { startNpmRegistry } from "../support/npm-registry.ts";
import { openSession, signIn } from "../support/open-session.ts";
import { peer, requirePeer } from "../support/peers.ts";
import { startPostgres } from "../support/postgres.ts";
import { outputOf } from "../support/processes.ts";

const MODEL_KEY = `sk-ant-api03-${"k3Y9".repeat(12)}`;
const AGENT_SIGN_IN = `sk-ant-oat01-${"t0K7".repeat(12)}`;

const databaseTest = (psql: string) => `require("node:test")("the banner can be stored", () => {
  const sql = "create table banners as select '" + require("@shop/core").banner + "'::text as banner";
  require("node:child_process").execFileSync("${psql}", [process.env.DATABASE_URL, "-c", sql]);
});
`;

/** Gives the user a GnuPG key that Gitea knows, and returns a piece of its private half as GnuPG stores it. */
async function signWithGnuPg(user, gitea): Promise<string> {
  const armored_public_key = await outputOf(
    user.sh(`set -e; gpg -q --batch --passphrase '' --quick-generate-key '${user.name} <${user.email}>' ed25519 sign
      git config --global commit.gpgsign true; gpg --armor --export`),
  );
  await gitea.api("POST", "/user/gpg_keys", { armored_public_key }, user.name);
  return outputOf(user.sh("cat .gnupg/private-keys-v1.d/*.key | grep -aoE '[0-9A-F]{24}' | tail -n 1"));
}

test.skipIf(!peer("gitea") || !peer("postgres") || !peer("gpg"))(
  "promise 1: a day's work on a project of several packages, with no token or key inside",
  async () => {
    const [gitea, registry, database] = await Promise.all([startGitea(), startNpmRegistry(), startPostgres()]);
    cleanUp(database.stop);
    const psql = join(dirname(requirePeer("postgres")), "psql");
    const user = developer();
    const account = await gitea.createUser(user.name);
    await gitea.createRepository("developer/shop", { auto_init: false });
    const cwd = await user.repository("project", {
      ...monorepo(registry),
      "packages/web/database.test.js": databaseTest(psql),
    });
    await user.git(["push", "-q", gitea.cloneUrl("developer/shop", account), "main"], { cwd });
    await user.git(["remote", "add", "origin", gitea.cloneUrl("developer/shop")], { cwd });

    const signingKey = await signWithGnuPg(user, gitea);
    registry.configure(user);
    user.write(".claude/.credentials.json", JSON.stringify({ claudeAiOauth: { accessToken: AGENT_SIGN_IN } }));
    user.write(".claude/CLAUDE.md", "Prefer small commits.\n");
    await signIn(user, "gitea.test", account.token, ["--provider", "gitea"]);
    await signIn(user, "anthropic", MODEL_KEY);
    const secrets = [registry.token, signingKey, account.token, MODEL_KEY, AGENT_SIGN_IN];
    for (const secret of [registry.token, signingKey, AGENT_SIGN_IN])
      expect(await outputOf(user.sh(searchFor(secret))), "the search finds it outside").not.toBe("");

    const session = await openSession(user, [
      ...["--allow", "npm", "--use", "anthropic", "--publish", "4300", "--setup", "npm install"],
      ...["--host-port", new URL(database.url).port, "--env", `DATABASE_URL=${database.url}`],
    ]);
    expect(await session.ok("npm run build && npm test")).toMatch(/pass 2/);
    expect(await outputOf(user.run([psql, database.url, "-Atc", "select banner from banners"]))).toBe("Hello, shop");

    await session.ok(
      "PORT=4300 npm start >/tmp/server.log 2>&1 & until grep -qx listening /tmp/server.log; do sleep 0.05; done",
    );
    expect(await (await fetch("http://localhost:4300")).text()).toBe("Hello, shop");

    await session.ok(
      "git checkout -qb lock && git add -A && git commit -qm 'Lock the dependencies' && git push -qu origin lock",
    );
    expect(await session.ok("cat ~/.claude/CLAUDE.md")).toBe("Prefer small commits.");
    expect(await session.ok(searchFor(...secrets))).toBe("");
    await session.end();
    await expect(fetch("http://localhost:4300")).rejects.toThrow();

    const later = `node -p 'require("@shop/core").banner' && git commit -q --allow-empty -m Later && git push -q && ${searchFor(...secrets)}`;
    expect(await outputOf(user.purser(["resume", session.name, "--", "bash", "-c", later]))).toBe("Hello, shop");

    const commits = await gitea.api("GET", "/repos/developer/shop/commits?sha=lock");
    expect(commits.map(({ commit }) => [commit.message.trim(), commit.verification.verified])).toEqual([
      ["Later", true],
      ["Lock the dependencies", true],
      ["Start the project", false],
    ]);
    expect((await session.audit()).filter(({ decision }) => decision !== "allow")).toEqual([]);
    expect(JSON.parse(await outputOf(user.purser(["approvals", "--json"])))).toEqual([]);
  },
);
