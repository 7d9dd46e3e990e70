import { execFileSync } from "node:child_process";
import { hash, sign } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { newKey, startSigstore } from "../fakes/sigstore.ts";
import { developer } from "./developer.ts";
import { serve } from "./front.ts";
import { stagedPaths } from "./namespace/layout.ts";
import { requirePeer } from "./peers.ts";

export const SOURCE = "https://github.com/example/purser";

const REGISTRY = "https://packages.test";
const PROVENANCE = "https://slsa.dev/provenance/v1";

/** Copies this build to `folder` as the release `version`. `edit` may change any file of its `dist`. */
function layOut(folder: string, version: string, edit = (_name: string, text: string) => text) {
  cpSync(stagedPaths().package, folder, { recursive: true });
  const released = { ...manifest, version, repository: { type: "git", url: `git+${SOURCE}.git` } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(released));
  for (const name of readdirSync(join(folder, "dist")).filter((each) => /^(cli.*|build-id|store-format)$/.test(each))) {
    const text = readFileSync(join(folder, "dist", name), "utf8");
    const stamped =
      name === "build-id" ? version : text.replace(`version: "${manifest.version}"`, `version: "${version}"`);
    writeFileSync(join(folder, "dist", name), edit(name, stamped));
  }
}

export function packRelease(version: string, edit?: Parameters<typeof layOut>[2]): Buffer {
  const cwd = mkdtempSync("/tmp/release-");
  layOut(join(cwd, "package"), version, edit);
  return execFileSync("tar", ["-I", "gzip -1", "-c", "package"], { cwd, maxBuffer: 1 << 28 });
}

/** A registry that signs its packages and serves their provenance, as npm's own does. */
export async function startReleases() {
  const sigstore = await startSigstore();
  const { publicKey, privateKey } = newKey();
  const key = publicKey.export({ type: "spki", format: "der" }).toString("base64");
  const keyid = "SHA256:test";
  const documents = new Map<string, object>([["/-/npm/v1/keys", { keys: [{ keyid, key, expires: null }] }]]);
  const { requests } = await serve(new URL(REGISTRY).host, ({ url = "" }, response) => {
    const found = documents.get(url);
    response.writeHead(found ? 200 : 404, { "cache-control": "no-store" });
    response.end(Buffer.isBuffer(found) ? found : JSON.stringify(found ?? { error: "not found" }));
  });

  return {
    requests,
    /** Makes it the latest release. Each option is a way for that to be wrong. */
    async publish(version: string, tarball: Buffer, wrong: Record<string, unknown> = {}) {
      const {
        builder = `${SOURCE}/.github/workflows/release.yml@refs/tags/v${version}`,
        issuer = "https://token.actions.githubusercontent.com",
        attested = tarball,
        served = tarball,
        signer = privateKey,
        deprecated,
      } = wrong;
      const integrity = `sha512-${hash("sha512", tarball, "base64")}`;
      const sig = signer && sign("sha256", Buffer.from(`purser@${version}:${integrity}`), signer).toString("base64");
      const [file, proofs] = [`/purser/-/purser-${version}.tgz`, `/-/npm/v1/attestations/purser@${version}`];
      const dist = {
        ...{ tarball: REGISTRY + file, integrity },
        ...(sig && { signatures: [{ keyid, sig }] }),
        ...(attested && { attestations: { url: REGISTRY + proofs, provenance: { predicateType: PROVENANCE } } }),
      };
      const subject = [{ name: `pkg:npm/purser@${version}`, digest: { sha512: hash("sha512", attested || "") } }];
      const statement = { _type: "https://in-toto.io/Statement/v1", subject, predicateType: PROVENANCE, predicate: {} };
      const bundle = await sigstore.attest(statement, builder, issuer);
      const versions = { [version]: { name: "purser", version, bin: manifest.bin, deprecated, dist } };
      documents.set(file, served);
      documents.set(proofs, { attestations: [{ predicateType: PROVENANCE, bundle }] });
      documents.set("/purser", { name: "purser", "dist-tags": { latest: version }, versions });
    },
    /** Somebody who has installed the release `version` globally. */
    userOf(version: string) {
      const user = developer();
      layOut(user.path("prefix/lib/node_modules/purser"), version);
      mkdirSync(user.path("prefix/bin"));
      symlinkSync("../lib/node_modules/purser/bin/purser.cjs", user.path("prefix/bin/purser"));
      user.env.PATH = [user.path("prefix/bin"), dirname(requirePeer("npm")), user.env.PATH].join(":");
      user.write(".npmrc", `registry=${REGISTRY}/\nfetch-retries=0\n`);
      sigstore.beTrustedBy(user);
      return user;
    },
  };
}
