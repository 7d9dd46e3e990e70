import { generateKeyPairSync, hash } from "node:crypto";
import { text } from "node:stream/consumers";
import { bundleToJSON } from "@sigstore/bundle";
// The main files of these two packages load nock, which takes over every request of the process.
import { fulcioHandler, initializeCA, initializeCTLog } from "@sigstore/mock/dist/fulcio/index.js";
import { initializeTLog, rekorHandler } from "@sigstore/mock/dist/rekor/index.js";
import { DSSEBundleBuilder, FulcioSigner, RekorWitness } from "@sigstore/sign";
import { tufHandlers } from "@tufjs/repo-mock/dist/handler.js";
import { initializeTUFRepo } from "@tufjs/repo-mock/dist/repo.js";
import { serve } from "../support/front.ts";

const TRUST_HOST = "tuf-repo-cdn.sigstore.dev";
const SIGNING_HOST = "sigstore.test";

export const newKey = () => generateKeyPairSync("ec", { namedCurve: "P-256" });

const base64 = (bytes) => Buffer.from(bytes).toString("base64");

function serveHandlers(host: string, handlers) {
  return serve(host, async (request, response) => {
    const handler = handlers.find(({ path }) => path === request.url);
    const reply = handler ? await handler.fn(await text(request)) : { statusCode: 404, response: "" };
    response.writeHead(reply.statusCode, { "content-type": reply.contentType ?? "text/plain" }).end(reply.response);
  });
}

/** Rekor records an envelope's signatures and its payload's digest, where the mock would record what it was sent. */
function asRecorded({ spec, ...entry }) {
  const { payload, signatures } = JSON.parse(spec.proposedContent.envelope);
  const payloadHash = { algorithm: "sha256", value: hash("sha256", Buffer.from(payload, "base64")) };
  return { ...entry, spec: { payloadHash, signatures: signatures.map(({ sig }) => ({ signature: sig })) } };
}

/** A certificate authority, two logs and a trust root from Sigstore's own mocks, against which the real npm verifies. */
export async function startSigstore() {
  const url = `http://${SIGNING_HOST}`;
  const certificateLog = await initializeCTLog(newKey());
  const authority = await initializeCA(newKey(), certificateLog);
  const log = await initializeTLog(url, newKey());
  await serveHandlers(SIGNING_HOST, [
    fulcioHandler(authority),
    rekorHandler({ log: (proposed) => log.log(asRecorded(proposed)) }),
  ]);

  const validFor = { start: "2020-01-01T00:00:00Z" };
  const logEntry = ({ publicKey }) => ({
    baseUrl: url,
    hashAlgorithm: "SHA2_256",
    publicKey: { rawBytes: base64(publicKey), keyDetails: "PKIX_ECDSA_P256_SHA_256", validFor },
    logId: { keyId: hash("sha256", publicKey, "base64") },
  });
  const certChain = { certificates: [{ rawBytes: base64(authority.rootCertificate) }] };
  const trusted = {
    mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
    certificateAuthorities: [{ uri: url, certChain, validFor }],
    tlogs: [logEntry(log)],
    ctlogs: [logEntry(certificateLog)],
  };
  const trust = initializeTUFRepo([{ name: "trusted_root.json", content: JSON.stringify(trusted) }]);
  await serveHandlers(TRUST_HOST, tufHandlers(trust, { metadataPathPrefix: "" }));

  return {
    /** npm starts from the root in its cache, when there is one. */
    beTrustedBy: (user) => user.write(`.npm/_tuf/${TRUST_HOST}/root.json`, JSON.stringify(trust.rootMeta.toJSON())),
    /** Signs a statement as the job that `issuer` says is `builder`. */
    async attest(statement: object, builder: string, issuer: string) {
      const token = ["{}", JSON.stringify({ iss: issuer, sub: builder }), "-"].map((part) =>
        Buffer.from(part).toString("base64url"),
      );
      const signer = new FulcioSigner({
        fulcioBaseURL: url,
        identityProvider: { getToken: async () => token.join(".") },
      });
      const witnesses = [new RekorWitness({ rekorBaseURL: url, entryType: "dsse" })];
      const artifact = { data: Buffer.from(JSON.stringify(statement)), type: "application/vnd.in-toto+json" };
      return bundleToJSON(await new DSSEBundleBuilder({ signer, witnesses }).create(artifact));
    },
  };
}
