import "reflect-metadata";
import { KeyObject } from "node:crypto";
import { isIPv4 } from "node:net";
import { createSecureContext, DEFAULT_CIPHERS, type SecureContext } from "node:tls";
import { AsnConvert } from "@peculiar/asn1-schema";
import {
  GeneralName,
  GeneralSubtree,
  GeneralSubtrees,
  id_ce_nameConstraints,
  NameConstraints,
} from "@peculiar/asn1-x509";
import * as x509 from "@peculiar/x509";
import { LRUCache } from "lru-cache";

const DAY_MS = 24 * 60 * 60 * 1000;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** What it takes to answer, inside a session, for one connection's hosts. */
export interface Interception {
  /** The authority that the session must trust, as PEM. */
  authority: string;
  context: SecureContext;
}

/** This link never leaves the machine, and of the standard suites this is the cheapest, for both ends. */
const CHEAPEST_FIRST = { ciphers: `TLS_AES_128_GCM_SHA256:${DEFAULT_CIPHERS}`, honorCipherOrder: true };

const issued = new LRUCache<string, Promise<Interception>>({
  max: 100,
  ttl: 30 * DAY_MS,
  memoMethod: (hosts) => issue(hosts.split(" ")),
});

/** The authority is constrained to these names, signs one certificate, and its key is then dropped. */
export function interceptionFor(hosts: readonly string[]): Promise<Interception> {
  return issued.memo([...new Set(hosts)].sort().join(" "));
}

async function issue(hosts: string[]): Promise<Interception> {
  const newKeys = () => crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const [authorityKeys, serverKeys] = await Promise.all([newKeys(), newKeys()]);
  const common = {
    // Clients look an authority up by name, so two in one bundle must not share it.
    issuer: `O=Purser, CN=Purser session authority ${crypto.randomUUID().slice(0, 8)}`,
    // A session cannot be given another, so it must outlast a clock that is put right in either direction.
    notBefore: new Date(Date.now() - 365 * DAY_MS),
    notAfter: new Date(Date.now() + 365 * DAY_MS),
    signingAlgorithm: ALGORITHM,
    signingKey: authorityKeys.privateKey,
  };
  const [authority, server] = await Promise.all([
    x509.X509CertificateGenerator.create({
      ...common,
      subject: common.issuer,
      publicKey: authorityKeys.publicKey,
      extensions: [
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
        await x509.SubjectKeyIdentifierExtension.create(authorityKeys.publicKey),
        new x509.Extension(id_ce_nameConstraints, true, AsnConvert.serialize(constraintsFor(hosts))),
      ],
    }),
    x509.X509CertificateGenerator.create({
      ...common,
      subject: "O=Purser",
      publicKey: serverKeys.publicKey,
      extensions: [
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.SubjectKeyIdentifierExtension.create(serverKeys.publicKey),
        await x509.AuthorityKeyIdentifierExtension.create(authorityKeys.publicKey),
        new x509.SubjectAlternativeNameExtension(
          hosts.map((value) => ({ type: isIPv4(value) ? ("ip" as const) : ("dns" as const), value })),
        ),
      ],
    }),
  ]);
  const key = KeyObject.from(serverKeys.privateKey).export({ type: "pkcs8", format: "pem" });
  return {
    authority: authority.toString("pem"),
    context: createSecureContext({ key, cert: server.toString("pem"), ...CHEAPEST_FIRST }),
  };
}

/** A kind of name that the constraints do not mention is unconstrained, so both kinds always appear. */
function constraintsFor(hosts: string[]): NameConstraints {
  const subtrees = (names: Partial<GeneralName>[]) =>
    new GeneralSubtrees(names.map((name) => new GeneralSubtree({ base: new GeneralName(name) })));
  const names = hosts.filter((host) => !isIPv4(host));
  const addresses = hosts.filter((host) => isIPv4(host));
  return new NameConstraints({
    permittedSubtrees: subtrees([
      ...(names.length > 0 ? names : ["invalid"]).map((dNSName) => ({ dNSName })),
      ...(addresses.length > 0 ? addresses : ["0.0.0.0"]).map((address) => ({ iPAddress: `${address}/32` })),
    ]),
  });
}
