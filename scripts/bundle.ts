import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, join } from "node:path";
import { type BuildOptions, build, type Plugin, transform } from "esbuild";
import { billOfMaterials, licenceNotices } from "./bundled-packages.ts";
import { buildDashboard } from "./dashboard.ts";

/** Each is one self-contained file, so a running daemon never loads a piece of the version that replaced it. */
const LAUNCHED = {
  "daemon.bundle": "src/server/daemon.ts",
  "node-process.bundle": "src/server/uplink/main.ts",
};
const PROGRAMS = {
  daemon: "src/server/launcher.ts",
  "node-process": "src/server/launcher.ts",
  "sqlite-worker": "src/store/sqlite-worker.ts",
  "engine-worker": "src/workflows/engine/engine-worker.ts",
  "namespace-helper": "src/sandbox/namespace-helper.ts",
  "port-relay": "src/sandbox/port-relay.ts",
};

const COMMON = {
  bundle: true,
  platform: "node",
  target: "node24",
  format: "esm",
  outdir: "dist",
  write: false,
  metafile: true,
  legalComments: "none",
  logLevel: "silent",
  external: ["pg-native"],
  // Its main file is UMD, whose requires a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
} satisfies BuildOptions;

interface Output {
  files: (readonly [name: string, text: string])[];
  inputs: string[];
}

/** An `import` of one of Node's modules loads all that it exports lazily, and cannot stand inside a function. */
const requireBuiltins: Plugin = {
  name: "require-builtins",
  setup(on) {
    // The Node that builds may be older than the one that runs, and not know every module.
    const isNodes = (path: string) => path.startsWith("node:") || isBuiltin(path);
    on.onResolve({ filter: /^(node:)?[a-z_/\d]+$/ }, ({ path, kind }) =>
      isNodes(path) && kind !== "require-call" ? { path, namespace: "builtin" } : undefined,
    );
    on.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

const AS_MODULES = {
  entryPoints: PROGRAMS,
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
} satisfies BuildOptions;

/** In the form that the launcher runs. */
const AS_FUNCTIONS = {
  entryPoints: LAUNCHED,
  banner: { js: '(async function (require, __url, __folder) { "use strict";' },
  footer: { js: "})" },
  define: { "import.meta.url": "__url", "import.meta.dirname": "__folder" },
} satisfies BuildOptions;

async function buildPrograms(root: string, form: BuildOptions): Promise<Output> {
  // A daemon reads all of its text at each start. Names and short lines are kept for the traces in its log.
  const compact = { minifyWhitespace: true, lineLimit: 200 };
  const built = await build({ ...form, ...COMMON, ...compact, absWorkingDir: root, plugins: [requireBuiltins] });
  const files = built.outputFiles.map(({ path, text }) => [basename(path), inAscii(text)] as const);
  return { files, inputs: Object.keys(built.metafile.inputs) };
}

/** One character past ASCII makes V8 hold the whole text at twice the size. esbuild leaves them only in patterns. */
const inAscii = (code: string) =>
  code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * The CLI is split by command and shipped as CommonJS, which starts sooner: an `import` of one of Node's modules loads
 * all that it exports lazily. esbuild splits only ES modules, so each chunk is converted afterwards.
 */
async function buildCli(root: string): Promise<Output> {
  const { outputFiles, metafile } = await build({
    ...COMMON,
    absWorkingDir: root,
    entryPoints: { cli: "src/cli/main.ts" },
    splitting: true,
    chunkNames: "cli-[hash]",
    outExtension: { ".js": ".cjs" },
  });
  const chunks = await Promise.all(
    outputFiles.map(async ({ path, text }) => [basename(path), await toCommonJs(text)] as const),
  );
  const asEsModule = 'import cli from "./cli.cjs";\nexport const { main } = cli;\n';
  return { files: [...chunks, ["cli.js", asEsModule]], inputs: Object.keys(metafile.inputs) };
}

async function toCommonJs(chunk: string): Promise<string> {
  const url = 'require("node:url").pathToFileURL(__dirname + "/cli.js").href';
  const { code } = await transform(chunk, {
    format: "cjs",
    target: COMMON.target,
    supported: { "dynamic-import": false },
    banner: `"use strict";\nconst __cliUrl = ${url};`,
    define: { "import.meta.url": "__cliUrl", "import.meta.dirname": "__dirname" },
    logOverride: { "empty-import-meta": "error" },
  });
  return code;
}

/** Builds the sources under `root` and replaces the folder `out` with the result, which is flat. */
export async function bundle(root: string, out: string): Promise<void> {
  const outputs = await Promise.all([
    buildCli(root),
    buildPrograms(root, AS_MODULES),
    buildPrograms(root, AS_FUNCTIONS),
    buildDashboard(root),
  ]);
  const files = new Map(outputs.flatMap((output) => output.files));
  const inputs = outputs.flatMap((output) => output.inputs);
  files.set("THIRD-PARTY-NOTICES.txt", licenceNotices(root, inputs));
  files.set("sbom.cdx.json", billOfMaterials(root, inputs));
  files.set("store-format", storeFormat(root));
  const id = buildId(files);
  if (readBuildId(out) !== id) replaceFolder(out, files.set("build-id", id));
}

/** The newest migration, by which `purser update` knows whether a rollback must restore the store. */
function storeFormat(root: string): string {
  const migrations = readdirSync(join(root, "src/store/migrations")).flatMap((name) => /^\d+-[\w-]+/.exec(name) ?? []);
  return migrations.sort().at(-1) ?? "";
}

function buildId(files: Map<string, string>): string {
  const hash = createHash("sha256");
  for (const name of [...files.keys()].sort()) hash.update(`${name}\0${files.get(name)}\0`);
  return hash.digest("hex").slice(0, 16);
}

function readBuildId(folder: string): string | undefined {
  const path = join(folder, "build-id");
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** Swaps whole folders, so that concurrent builds never leave a mixture of their files. */
function replaceFolder(folder: string, files: Map<string, string>): void {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(`${folder}.staging-`);
  const fresh = join(staging, "fresh");
  mkdirSync(fresh);
  for (const [name, text] of files) writeFileSync(join(fresh, name), text);
  for (let attempt = 0; !tryRename(fresh, folder); attempt++) {
    if (attempt === 100) throw new Error(`Cannot replace ${folder}. The new build is in ${fresh}.`);
    tryRename(folder, join(staging, `replaced-${attempt}`));
  }
  rmSync(staging, { recursive: true });
}

/** False when the target is in the way, or another build has just moved the source. */
function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST", "EPERM", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}
