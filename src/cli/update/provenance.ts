import { X509Certificate } from "node:crypto";
import { AsnConvert } from "@peculiar/asn1-schema";
import { Certificate } from "@peculiar/asn1-x509";
import { z } from "zod";

// npm checks that an attestation is genuine and names the package. It accepts any signer, so that is checked here.

const PROVENANCE = "https://slsa.dev/provenance/v1";
const ISSUER_EXTENSION = "1.3.6.1.4.1.57264.1.1";
const GITHUB_ACTIONS = "https://token.actions.githubusercontent.com";

const certificate = z.object({ rawBytes: z.string() });
const absent = z.undefined().optional();

/** With two kinds of signer in one bundle, npm might have verified the other. */
const signer = z.union([
  z
    .object({ certificate, x509CertificateChain: absent, publicKey: absent })
    .transform((material) => material.certificate),
  z
    .object({
      x509CertificateChain: z.object({ certificates: z.tuple([certificate], certificate) }),
      certificate: absent,
      publicKey: absent,
    })
    .transform((material) => material.x509CertificateChain.certificates[0]),
]);

const attestation = z.object({
  bundle: z.object({ verificationMaterial: signer, dsseEnvelope: z.object({ payload: z.string() }) }),
});

const statement = z.object({
  predicateType: z.literal(PROVENANCE),
  subject: z.tuple([z.object({ digest: z.object({ sha512: z.string() }) })]),
});

const report = z.object({
  invalid: z.array(z.object({ message: z.string() })),
  missing: z.array(z.unknown()),
  verified: z.array(z.object({ name: z.string(), attestationBundles: z.array(z.unknown()) })).optional(),
});

export interface Expected {
  name: string;
  version: string;
  source: string;
  /** Of the file that is about to be installed, in hexadecimal. */
  sha512: string;
}

/** Why the report of `npm audit signatures` does not vouch for the release. Undefined when it does. */
export function doubtAbout(audit: unknown, { name, version, source, sha512 }: Expected): string | undefined {
  const { data } = report.safeParse(audit);
  if (!data) return "npm's report on it could not be read";
  if (data.invalid[0]) return `npm rejected it: ${data.invalid[0].message}`;
  if (data.missing.length > 0) return "the registry has not signed it";
  if (!data.verified) return "this npm is too old to say who built it";

  const claims = data.verified
    .filter((each) => each.name === name)
    .flatMap((each) => each.attestationBundles.flatMap(claimOf));
  if (claims.length === 0) return "it has no provenance";
  const workflow = `${source}/.github/workflows/release.yml@refs/tags/v${version}`;
  const ours = claims.filter(({ builder, issuer }) => builder === workflow && issuer === GITHUB_ACTIONS);
  if (ours.length === 0) return `it was built by ${claims[0]?.builder}, and not by GitHub's run of ${workflow}`;
  return ours.some((claim) => claim.sha512 === sha512) ? undefined : "the download is not the file that was attested";
}

function claimOf(candidate: unknown) {
  const bundle = attestation.safeParse(candidate).data?.bundle;
  if (!bundle) return [];
  const said = statement.safeParse(JSON.parse(Buffer.from(bundle.dsseEnvelope.payload, "base64").toString())).data;
  if (!said) return [];
  const signedBy = Buffer.from(bundle.verificationMaterial.rawBytes, "base64");
  const { extensions } = AsnConvert.parse(signedBy, Certificate).tbsCertificate;
  const issuer = extensions?.find(({ extnID }) => extnID === ISSUER_EXTENSION)?.extnValue.buffer;
  return {
    builder: new X509Certificate(signedBy).subjectAltName?.replace(/^URI:/, ""),
    issuer: issuer && Buffer.from(issuer).toString(),
    sha512: said.subject[0].digest.sha512,
  };
}
