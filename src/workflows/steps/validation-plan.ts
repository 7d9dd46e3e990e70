import { z } from "zod";
import { parseSettingsTable } from "../../platform/toml.ts";
import type { PackageTool } from "../../policy/registries.ts";
import { validateSettingsSchema } from "../../policy/settings.ts";

// Pure: from the files at the root of the base branch to the commands that say whether a commit is sound.

/** Every name at the root, with the text of those in `READ_FOR_PLAN`. */
export type RootFiles = Record<string, string>;

export interface ValidationPlan {
  /** The file that the commands come from. Undefined when nothing names any. */
  source: string | undefined;
  commands: string[];
  minutes: number;
  /** For a tool that does not fetch its own dependencies. It needs that registry. */
  install?: { registry: PackageTool; command: string };
}

type Found = Omit<ValidationPlan, "minutes">;

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES = ["justfile", "Justfile", ".justfile"];
const PYTHON_FILES = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "setup.py", "requirements.txt"];

export const READ_FOR_PLAN = [
  ...["purser.toml", "package.json", "composer.json", "requirements-dev.txt"],
  ...[...MAKEFILES, ...JUSTFILES, ...PYTHON_FILES],
];

const firstOf = (files: RootFiles, names: string[]) => names.find((name) => Object.hasOwn(files, name));

const manifestSchema = z.looseObject({
  scripts: z.record(z.string(), z.unknown()).catch({}),
  packageManager: z.string().catch(""),
});

function manifestIn(text: string | undefined) {
  try {
    return manifestSchema.parse(JSON.parse(text?.replace(/^\ufeff/, "") ?? ""));
  } catch {
    return undefined;
  }
}

/** A task runner's `test` is what the project's own people type, whatever its language. */
function taskRunner(program: string, names: string[]) {
  return (files: RootFiles): Found | undefined => {
    const source = firstOf(files, names);
    const rules = (files[source ?? ""] ?? "").matchAll(/^@?([\w-][\w .-]*):(?!:?=)/gm);
    const targets = new Set([...rules].flatMap(([, left = ""]) => left.split(" ")));
    const target = ["test", "check"].find((name) => targets.has(name));
    return target ? { source, commands: [`${program} ${target}`] } : undefined;
  };
}

const NODE_MANAGERS = [
  { name: "pnpm", locks: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], install: "pnpm install --frozen-lockfile" },
  { name: "yarn", locks: ["yarn.lock"], install: "yarn install --frozen-lockfile" },
  { name: "bun", locks: ["bun.lock", "bun.lockb"], install: "bun install --frozen-lockfile" },
  { name: "npm", locks: ["package-lock.json", "npm-shrinkwrap.json"], install: "npm ci" },
];

/** Of each group, the first script that there is. */
const NODE_SCRIPTS = [["lint"], ["typecheck", "type-check", "check-types"], ["build"], ["test"]];

function node(files: RootFiles): Found | undefined {
  const manifest = manifestIn(files["package.json"]);
  if (!manifest) return undefined;
  const isReal = (name: string) => {
    const script = manifest.scripts[name];
    return typeof script === "string" && script.trim() !== "" && !script.includes("no test specified");
  };
  const { name, install } = NODE_MANAGERS.find((each) => manifest.packageManager.startsWith(`${each.name}@`)) ??
    NODE_MANAGERS.find(({ locks }) => firstOf(files, locks)) ?? {
      name: "npm",
      install: "npm install --no-package-lock",
    };
  const commands = NODE_SCRIPTS.flatMap((group) => group.find(isReal) ?? []).map((script) => `${name} run ${script}`);
  if (commands.length === 0) return undefined;
  return {
    source: "package.json",
    commands,
    install: { registry: "npm", command: `[ -d node_modules ] || ${install}` },
  };
}

function python(files: RootFiles): Found | undefined {
  const source = firstOf(files, PYTHON_FILES);
  const mentionsPytest = [...PYTHON_FILES, "requirements-dev.txt"].some((name) => files[name]?.includes("pytest"));
  const usesPytest = mentionsPytest || firstOf(files, ["pytest.ini", "conftest.py"]);
  const tests = firstOf(files, ["tests", "test"]);
  if (!source || !(usesPytest || tests)) return undefined;
  const locked = (firstOf(files, ["uv.lock"]) && "uv run") || (firstOf(files, ["poetry.lock"]) && "poetry run");
  const interpreter = locked ? `${locked} python` : 'PATH=".venv/bin:$PATH" python3';
  return { source, commands: [`${interpreter} -m ${usesPytest ? "pytest" : `unittest discover -s ${tests}`}`] };
}

function composer(files: RootFiles): Found | undefined {
  return manifestIn(files["composer.json"])?.scripts.test
    ? { source: "composer.json", commands: ["composer test"] }
    : undefined;
}

/** For a tool whose manifest alone says how to test. With a `wrapper` in the repository, that is run in its place. */
function marked(names: string[], program: string, tasks: string[], wrapper?: string) {
  return (files: RootFiles): Found | undefined => {
    const source = firstOf(files, names);
    const runs = wrapper && firstOf(files, [wrapper]) ? `./${wrapper}` : program;
    return source ? { source, commands: tasks.map((task) => `${runs} ${task}`) } : undefined;
  };
}

const TASK_RUNNERS = [taskRunner("make", MAKEFILES), taskRunner("just", JUSTFILES)];

const ECOSYSTEMS = [
  node,
  marked(["Cargo.toml"], "cargo", ["test --workspace"]),
  marked(["go.mod"], "go", ["vet ./...", "test ./..."]),
  python,
  marked(["pom.xml"], "mvn", ["--batch-mode test"], "mvnw"),
  marked(
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    "gradle",
    ["check"],
    "gradlew",
  ),
  marked([".rspec"], "bundle", ["exec rspec"]),
  marked(["mix.exs"], "mix", ["test"]),
  marked(["Package.swift"], "swift", ["test"]),
  composer,
];

/** Throws a `Failure` that names the bad line of a purser.toml. */
export function planValidation(files: RootFiles): ValidationPlan {
  const text = Buffer.from(files["purser.toml"] ?? "");
  const { commands, minutes } = parseSettingsTable(
    "the base branch's purser.toml",
    text,
    "validate",
    validateSettingsSchema,
  );
  const found = ECOSYSTEMS.flatMap((find) => find(files) ?? []);
  const common = { minutes, install: found.find(({ install }) => install)?.install };
  if (commands) return { ...common, source: "purser.toml", commands };
  const [task] = TASK_RUNNERS.flatMap((find) => find(files) ?? []);
  const chosen = task ? [task] : found;
  return {
    ...common,
    source: chosen.map(({ source }) => source).join(", ") || undefined,
    commands: chosen.flatMap((each) => each.commands),
  };
}

/** A commit's package.json with the base's scripts put back. Undefined if it has them already. */
export function withScriptsOf(base: string | undefined, own: string | undefined): string | undefined {
  const [scripts, manifest] = [manifestIn(base)?.scripts, manifestIn(own)];
  if (!scripts || !manifest || !own) return undefined;
  if (Object.entries(scripts).every(([name, script]) => manifest.scripts[name] === script)) return undefined;
  // The project's own formatter may be among the commands.
  const indent = /^[ \t]+/m.exec(own)?.[0];
  const written = { ...JSON.parse(own.replace(/^\ufeff/, "")), scripts: { ...manifest.scripts, ...scripts } };
  return `${JSON.stringify(written, undefined, indent)}\n`;
}
