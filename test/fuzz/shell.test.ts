import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { merges } from "../../src/agents/hooks/merges.ts";
import { invocationsIn } from "../../src/agents/hooks/shell.ts";
import { shellQuote } from "../../src/platform/text.ts";

const COMMANDS = [
  ...[
    "gh pr merge",
    "g\\h 'pr' m\"er\"ge",
    "gh \\\n pr\tmerge",
    "$'\\x67h' pr merge",
    "./gh pr merge",
    ">out gh pr merge",
  ],
  ...["A=1 gh pr 2>&1 merge", "gh pr merge # why", "gh pr view"],
];

/** `%` is the script as it stands, and `@` the script as one quoted word. */
const FRAMES = [
  ...[
    "(%\n)",
    "{ %\n}",
    "true && %",
    "false || %",
    ": | %",
    "! %",
    "time %",
    "{ %\n} & wait",
    ": $(%\n)",
    ': "$(%\n)"',
  ],
  ...["a=$(%\n)", "cat <(%\n)", `: \${a:-$(%\n)}`, "[[ $(%\n) ]]", "a=($(%\n))", ": >out$(%\n)", "cat <<<$(%\n)"],
  ...["if %\nthen :; fi", "for a in 1; do %\ndone", "while :; do %\nbreak; done", "case a in a) %\n;; esac"],
  ...["f() { %\n}; f", "export a=$(%\n)", "cat <<OUT\n$(%\n)\nOUT", "bash <<'IN'\n%\nIN", "cat <<'IN' | bash\n%\nIN"],
  ...[
    "eval @",
    "eval -- @",
    "bash -c @",
    "bash -ec @",
    "bash -c -- @",
    "bash --norc -c @",
    "bash -o pipefail -c @",
    "bash <<<@",
  ],
  ...["echo @ | bash", "printf %s @ | bash", "printf '%s\\n' @ | bash -s", "trap @ EXIT", "trap -- @ EXIT"],
  ...["env %", "env A=1 %", "env -u A -- %", "command %", "exec %", "nice -n 1 %", "timeout 9 %", "timeout -k 1 9 %"],
  ...["echo 1 | xargs %", "echo @", ": # @", "cat <<'IN'\n%\nIN"],
];

const FOUND = ["trap 'gh pr merge' EXIT", "eval -- 'gh pr merge'", "env echo 'gh pr merge' | bash"];

const frame = (script: string, around: string) =>
  around.replace(/%(?!s)|@/, (mark) => (mark === "@" ? shellQuote(script) : script));

test("whenever bash runs a merge that a script spells out, the hook has seen it", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "purser-shell-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  // Only these programs are on the PATH, and gh is a stand-in.
  const programs = execFileSync("bash", ["-c", "type -P bash cat env nice timeout xargs"], { encoding: "utf8" });
  for (const path of programs.trim().split("\n")) symlinkSync(path, join(cwd, path.split("/").at(-1)));
  writeFileSync(join(cwd, "gh"), '#!/bin/sh\nif [ "$1 $2" = "pr merge" ]; then : >merged; fi\n', { mode: 0o755 });

  let merged = 0;
  const scripts = fc
    .tuple(fc.constantFrom(...COMMANDS), fc.array(fc.noBias(fc.constantFrom(...FRAMES)), { maxLength: 3 }))
    .map(([command, frames]) => frames.reduce(frame, command));
  const property = fc.property(scripts, (script) => {
    rmSync(join(cwd, "merged"), { force: true });
    spawnSync("bash", ["--norc", "-c", script], { cwd, env: { PATH: cwd }, input: "", timeout: 10_000 });
    const seen = invocationsIn(script, cwd, cwd).some(merges);
    if (!existsSync(join(cwd, "merged"))) return;
    merged++;
    expect(seen).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 60, examples: FOUND.map((script) => [script]) });
  expect(merged).toBeGreaterThan(20);
});
