import { basename } from "node:path";
import { build, type Metafile } from "esbuild";
import type { BuiltDashboard } from "../src/server/dashboard/assets.ts";

const addressOf = (output: string) => `/assets/${basename(output)}`;

function staticImportsOf(output: string, outputs: Metafile["outputs"], found = new Set<string>()): Set<string> {
  for (const { path, kind } of outputs[output]?.imports ?? []) {
    if (kind === "import-statement" && !found.has(path)) staticImportsOf(path, outputs, found.add(path));
  }
  return found;
}

/** Each page is a chunk of its own. All their styles are one sheet, which the pages without a script use too. */
export async function buildDashboard(root: string) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["web/main.tsx", "web/theme.ts"],
    ...{ bundle: true, splitting: true, minify: true, format: "esm", jsx: "automatic" },
    target: ["chrome123", "firefox120", "safari17.5"],
    loader: { ".woff2": "file", ".svg": "file", ".yaml": "text" },
    ...{ outdir: "assets", publicPath: "/assets", entryNames: "[name]-[hash]" },
    ...{ write: false, metafile: true, legalComments: "none", logLevel: "silent" },
  });
  const { outputs } = metafile;
  const outputOf = (source: string) =>
    Object.keys(outputs).find((path) => outputs[path]?.entryPoint === source) ?? source;
  const script = outputOf("web/main.tsx");
  const style = addressOf(outputs[script]?.cssBundle ?? "");
  const files = Object.fromEntries(
    outputFiles
      .filter(({ path }) => !path.endsWith(".css") || addressOf(path) === style)
      .map(({ path, contents }) => [addressOf(path), Buffer.from(contents).toString("base64")]),
  );
  const built: BuiltDashboard = {
    ...{ style, files },
    script: addressOf(script),
    theme: addressOf(outputOf("web/theme.ts")),
    icon: Object.keys(files).find((address) => address.startsWith("/assets/mark-")) ?? "",
    preloads: [...staticImportsOf(script, outputs)].map(addressOf),
  };
  return { files: [["dashboard.json", JSON.stringify(built)] as const], inputs: Object.keys(metafile.inputs) };
}
