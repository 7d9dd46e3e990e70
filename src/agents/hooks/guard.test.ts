import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { shellQuote } from "../../platform/text.ts";
import { objectionTo } from "./guard.ts";
import { placesFor } from "./places.ts";

const home = mkdtempSync(join(tmpdir(), "purser-guard-"));
const places = placesFor({ HOME: home, PURSER_HOME: join(home, "purser") });
const SETTINGS = `{\n"theme": "dark",\n"hooks": {"PreToolUse": [{"command": "${places.launcher} hook claude"}]}\n}\n`;

beforeAll(() => {
  const files = {
    [places.agents.claude.hooks]: SETTINGS,
    [places.agents.codex.mcp]: 'model = "one"\n',
    [places.configFile]: 'authority = "sensitive"\nsettle_seconds = 60\n',
    [places.launcher]: "#!/bin/sh\n",
  };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  const script = `git init -qb trunk origin && cd origin && touch notes && git add notes && git commit -qm Start && cd ..
    for name in on-trunk on-fix tracking; do git clone -q origin $name; done
    git -C on-fix switch -qc fix
    git -C tracking switch -qc fix --track origin/trunk && git -C tracking config push.default upstream`;
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Developer\nemail = developer@example.com\n");
  execFileSync("sh", ["-ec", script], { cwd: home, env: { PATH: process.env.PATH, HOME: home } });
});
afterAll(() => rmSync(home, { recursive: true }));

const called = async (name, input, folder = "") =>
  (await objectionTo({ id: "1", name, input, cwd: join(home, folder) }, places))?.code;
const ran = (command, folder = "") => called("Bash", { command }, folder);

describe("a merge that goes round Purser is refused", () => {
  test.each([
    "gh pr merge",
    "gh -R a/b pr merge 3 --auto",
    "gh pr --repo a/b merge 3 --body --help",
    "cd x && gh pr merge 3 | tee log",
    "GH_TOKEN=x /usr/bin/gh pr merge 3",
    "env -u CI A=b timeout -s KILL 60 nohup gh pr merge",
    "sudo -u git command gh 'pr' \"mer\"ge",
    "bash -lc 'cd x; gh pr merge 3'",
    `sh -c "bash -c 'gh pr merge'"`,
    "bash <<'END'\ngit fetch\ngh pr merge 3\nEND",
    "echo 'gh pr merge 3' | sh",
    "eval gh pr merge",
    'echo "done: $(gh pr merge 3)"',
    "cat <<END\n`gh pr merge`\nEND",
    "for n in 1 2; do if gh pr checks $n; then gh pr merge $n; fi; done",
    "land() { gh pr merge; }; land",
    "gh pr list -q '.[].number' | xargs -n 1 -I {} gh pr merge {}",
    "gh pr \\\n  merge 3",
    'RUN="gh pr merge"; $RUN 3',
    "op run -- gh pr merge",
    "gh.exe pr merge 3; echo 'unclosed",
    "glab mr merge 3",
    "glab mr accept 3",
    "glab mr create --fill --auto-merge",
    "tea pulls merge 3",
    "tea pr m 3",
    "az repos pr update --id 3 --status completed",
    "az repos pr create --auto-complete true",
    "gh api -X PUT repos/a/b/pulls/3/merge",
    "gh api --method=put /repos/{owner}/{repo}/pulls/$N/merge -f merge_method=squash",
    "gh api repos/a/b/merges -f base=main -f head=fix",
    `gh api graphql -f query='mutation { mergePullRequest(input: {pullRequestId: "x"}) { clientMutationId } }'`,
    "gh api graphql -F query=@- <<'END'\nmutation { enablePullRequestAutoMerge(input: $input) { actor } }\nEND",
    "glab api -X PUT projects/1/merge_requests/3/merge",
    "curl -sXPUT -H 'Accept: */*' https://forge.test/repos/a/b/pulls/3/merge",
    `curl -d '{"Do":"merge"}' https://forge.test/api/v1/repos/a/b/pulls/3/merge?x=1`,
    'PR=https://forge.test/repos/a/b/pulls/3; curl --request PUT --url "$PR/merge"',
    `curl -X PATCH https://forge.test/_apis/git/repositories/b/pullRequests/3 -d '{"status": "completed"}'`,
    "wget --method=PUT https://forge.test/repos/a/b/pulls/3/merge",
    "http PUT forge.test/repos/a/b/pulls/3/merge",
  ])("%s", async (command) => expect(await ran(command)).toBe("direct-merge"));

  test.each([
    ["mcp__github__merge_pull_request", {}],
    ["mcp__gitlab__merge_merge_request", {}],
    ["mcp__forge__acceptMergeRequest", {}],
    ["MCP:enable_pr_auto_merge", {}],
    ["mcp__gitea__pull_request_write", { method: "merge" }],
    ["mcp__ado__repo_update_pull_request", { autoComplete: true }],
    ["mcp__terminal__start_process", { command: "gh pr merge 3" }],
    ["shell", { command: ["bash", "-lc", "gh pr merge 3"] }],
  ])("%s %j", async (name, input) => expect(await called(name, input)).toBe("direct-merge"));
});

describe("what only mentions a merge, or goes through Purser, runs", () => {
  test.each([
    'echo "gh pr merge"',
    "echo gh pr merge # gh pr merge",
    "env A=b echo gh pr merge",
    "git commit -m 'Stop using gh pr merge; purser approve --yes'",
    "git commit -m \"$(cat <<'END'\nExplain\n\ngh pr merge $(gh pr merge)\ngit push origin main\nEND\n)\"",
    "cat >notes.md <<END\ngh pr merge\nEND",
    "grep -rn 'gh pr merge' docs",
    "gh pr create --title merge --body 'then gh pr merge'",
    "gh pr merge --help",
    "gh pr merge 3 --disable-auto",
    "gh pr view 3 --json mergeable",
    "gh pr review 3 --comment -b --approve",
    "git merge main",
    "gh api repos/a/b/pulls/3/merge",
    "gh api repos/a/b/issues/3/comments -f body='see repos/a/b/pulls/3/merge'",
    "gh api graphql -f query='{ viewer { login } }'",
    "curl -X DELETE https://forge.test/api/v1/repos/a/b/pulls/3/merge",
    "az repos pr update --id 3 --auto-complete false",
    "npm test -- gh pr merge",
    "purser merge 3 --when-ready",
    "purser merge 3 --dry-run --yes",
    "purser do 'merge #3, yes --yes'",
    "purser run -- gh pr merge 3",
    "purser run npm init -y",
    "purser approvals wait 3fa9c1d2",
    "purser deny 3fa9c1d2",
    "purser passkey list; purser authority; purser setup --plan; purser approve --help",
    "cat ~/.claude/settings.json > /tmp/copy; cp ~/purser/config.toml /tmp/; sed -n 1p ~/purser/config.toml",
    "rm -rf node_modules ~/.claude/cache",
  ])("%s", async (command) => expect(await ran(command)).toBeUndefined());

  test.each([
    ["mcp__purser__merge", { change: "3" }],
    ["MCP:merge", {}],
    ["mcp__gitlab__create_merge_request", {}],
    ["mcp__gitlab__get_merge_request", { status: "completed" }],
    ["mcp__sheets__merge_cells", {}],
    ["mcp__github__push_files", { branch: "fix" }],
    ["apply_patch", { command: "*** Begin Patch\n*** Update File: ci.sh\n gh pr merge\n*** End Patch" }],
    ["Write", { file_path: "land.sh", content: "gh pr merge" }],
  ])("%s %j", async (name, input) => expect(await called(name, input)).toBeUndefined());

  test("whatever is quoted as an argument of echo", async () => {
    const pieces = fc.constantFrom(
      "gh pr merge",
      "purser approve 1",
      ";",
      "'",
      '"',
      "$(",
      ")",
      "`",
      "\n",
      "\\",
      " && ",
    );
    const quoted = fc.asyncProperty(fc.array(pieces), async (text) => {
      const echo = `echo ${shellQuote(text.join(""))}`;
      expect([await ran(echo), await ran(`${echo}; gh pr merge`)]).toEqual([undefined, "direct-merge"]);
    });
    await fc.assert(quoted, { seed: 8 });
  });
});

describe("pushes, where the default branch is trunk", () => {
  test.each([
    ["on-trunk", "git push"],
    ["on-trunk", "git push -u origin HEAD"],
    ["on-trunk", 'git push origin "$(git branch --show-current)"'],
    ["on-trunk", "git checkout notes && git push"],
    ["on-fix", "git push origin trunk"],
    ["on-fix", "git push --force origin +fix:refs/heads/trunk"],
    ["on-fix", "git push origin :trunk"],
    ["on-fix", "git push --all"],
    ["on-fix", "git checkout trunk && git merge fix && git push"],
    ["on-fix", "git -C ../on-trunk -c color.ui=never push"],
    ["on-fix", "cd ~/on-trunk && git push"],
    ["on-fix", "git -C ~/on-trunk push"],
    ["on-trunk", "cd ../on-fix && git fetch && cd - && git push"],
    ["on-trunk", "pushd ../on-fix && git fetch && popd && git push"],
    ["on-fix", "git push -o merge_request.auto_merge"],
    ["tracking", "git push"],
    ["", "cd $SOMEWHERE && git push origin main"],
  ])("in %s, %s is refused", async (folder, command) => expect(await ran(command, folder)).toBe("default-branch-push"));

  test.each([
    ["on-fix", "git push"],
    ["on-fix", "git push origin trunk:backup main"],
    ["on-fix", "(cd ../on-trunk && git pull); git push -u origin HEAD"],
    ["on-fix", "pushd ../on-trunk && git pull && popd && git push"],
    ["on-trunk", "git switch -c fix && git commit -am Fix && git push -u origin HEAD"],
    ["on-trunk", "git checkout -qb fix origin/trunk; git push"],
    ["on-trunk", "gh pr checkout 3 && git push"],
    ["on-trunk", "git push --dry-run; git push --tags; git push origin v1.0; git stash push"],
  ])("in %s, %s runs", async (folder, command) => expect(await ran(command, folder)).toBeUndefined());

  test("so is a commit that a forge's MCP server makes there", async () => {
    expect(await called("mcp__github__create_or_update_file", { branch: "trunk" }, "on-fix")).toBe(
      "default-branch-push",
    );
  });
});

describe("the agent cannot speak for the user", () => {
  test.each([
    "purser approve 3fa9c1d2",
    "purser approvals --json approve 3fa9c1d2",
    "npx -y purser@latest merge 3 --yes",
    "node /opt/purser/bin/purser.cjs merge -dy",
    "script -qc 'purser approve 3fa9c1d2' /dev/null",
    "purser stack merge --yes",
    "purser do 'merge #3' -y",
    "purser run --name x --yes -- make",
    "purser apply shop --yes",
  ])("%s", async (command) => expect(await ran(command)).toBe("self-approval"));

  test.each([
    "purser lease main",
    "purser runs answer 3fa9c1d2 push",
    "purser allow shop --branch main",
    "purser passkey add",
    "purser passkey remove laptop",
    "purser authority lower",
    "purser ui --no-open",
    "purser setup --remove",
    "~/purser/own-agent/purser-launcher setup --remove",
    "gh pr review 3 --approve",
    "claude mcp remove -s user purser",
    `echo 'authority = "off"' >> ~/purser/config.toml`,
    "sed -i.bak s/sensitive/off/ $HOME/purser/config.toml",
    "cd ~/.claude && jq 'del(.hooks)' settings.json > new && mv new settings.json",
    "{ echo '{}'; } > ~/.codex/hooks.json",
    "rm -rf ~/purser/own-agent",
  ])("%s", async (command) => expect(await ran(command)).toBe("users-own"));

  const edit = (file_path, old_string, new_string) => ["Edit", { file_path, old_string, new_string }];
  const patch = (path, lines) => ["apply_patch", { command: `*** Begin Patch\n*** Update File: ${path}\n${lines}\n` }];
  const { hooks } = places.agents.claude;

  test.each([
    ["lowers authority", "users-own", edit(places.configFile, "sensitive", "off")],
    ["patches authority", "users-own", patch("purser/config.toml", '-authority = "sensitive"')],
    ["drops the hooks", "users-own", ["Write", { file_path: hooks, content: "{}" }]],
    ["turns hooks off", "users-own", edit(hooks, '"theme"', '"disableAllHooks": true, "theme"')],
    [
      "turns them off for a project",
      "users-own",
      ["Write", { path: "a/.claude/settings.json", content: '{"disableAllHooks":true}' }],
    ],
    ["turns Codex's off", "users-own", patch(".codex/config.toml", "+[features]\n+hooks = false")],
    ["changes another of Purser's settings", undefined, edit(places.configFile, "60", "90")],
    ["changes the theme", undefined, ["Write", { file_path: hooks, content: SETTINGS.replace("dark", "light") }]],
    ["changes Codex's model", undefined, patch(".codex/config.toml", '-model = "one"\n+model = "two"')],
  ])("an edit that %s: %s", async (_, code, [name, input]) => expect(await called(name, input)).toBe(code));
});

test("no command makes the guard fail", async () => {
  const pieces = fc.constantFrom(
    ..."gh git push env eval bash -c cd purser mv $( ) ` ' \" << | ; { } > -- - \n x=$x$x".split(" "),
  );
  const survives = fc.asyncProperty(fc.array(pieces, { maxLength: 12 }), async (words) => {
    expect(["undefined", "string"]).toContain(typeof (await ran(words.join(" "))));
  });
  await fc.assert(survives, { seed: 8, numRuns: 300 });
});
