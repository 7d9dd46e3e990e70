import { expect, test } from "vitest";
import { doubtAbout } from "./provenance.ts";

const expected = { name: "purser", version: "1.0.0", source: "https://github.com/example/purser", sha512: "00" };

test.each([
  ["npm printed nothing", undefined, "could not be read"],
  ["npm does not list what it verified", { invalid: [], missing: [] }, "too old"],
  ["npm verified nothing", { invalid: [], missing: [], verified: [] }, "no provenance"],
])("a release is doubted when %s", (_when, audit, why) => {
  expect(doubtAbout(audit, expected)).toContain(why);
});

test("a bundle with two signers counts for neither, since npm verified only one", () => {
  const certificate = { rawBytes: "" };
  const statement = { predicateType: "https://slsa.dev/provenance/v1", subject: [{ digest: { sha512: "00" } }] };
  const bundle = {
    verificationMaterial: { certificate, x509CertificateChain: { certificates: [certificate] } },
    dsseEnvelope: { payload: btoa(JSON.stringify(statement)) },
  };
  const verified = [{ name: "purser", attestationBundles: [{ bundle }] }];
  expect(doubtAbout({ invalid: [], missing: [], verified }, expected)).toBe("it has no provenance");
});
