import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

interface Package {
  folder: string;
  name: string;
  version: string;
  license: string | undefined;
}

/** Every package that one of the bundle's `inputs` belongs to. */
function packagesOf(root: string, inputs: string[]): Package[] {
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []));
  return [...folders].sort().map((folder) => packageIn(join(root, folder)));
}

function packageIn(folder: string): Package {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return { folder, name, version, license };
}

export function licenceNotices(root: string, inputs: string[]): string {
  const notices = packagesOf(root, inputs).map(noticeOf);
  return ["Purser's build contains these packages.\n", ...notices].join(`\n${"=".repeat(80)}\n`);
}

function noticeOf({ folder, name, version, license }: Package): string {
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  return `${[`${name} ${version} (${license ?? "see below"})`, ...texts].join("\n\n")}\n`;
}

/** In CycloneDX. `npm sbom` would list either nothing or every test tool, since what is bundled is a dev dependency. */
export function billOfMaterials(root: string, inputs: string[]): string {
  const components = new Map(packagesOf(root, inputs).map((each) => [urlOf(each), componentOf(each, "library")]));
  const metadata = { component: componentOf(packageIn(root), "application") };
  const bill = {
    bomFormat: "CycloneDX",
    specVersion: "1.5",
    version: 1,
    metadata,
    components: [...components.values()],
  };
  return `${JSON.stringify(bill, null, 2)}\n`;
}

const urlOf = ({ name, version }: Package) => `pkg:npm/${name.replace("@", "%40")}@${version}`;

function componentOf(each: Package, type: string) {
  const { name, version, license } = each;
  return { type, name, version, purl: urlOf(each), ...(license && { licenses: [{ expression: license }] }) };
}
