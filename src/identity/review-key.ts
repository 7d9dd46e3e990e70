import { createPrivateKey, hkdfSync, type KeyObject } from "node:crypto";

/** What comes before the 32 bytes of an Ed25519 private key in PKCS #8 (RFC 8410). */
const PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");

/** Derived, so that servers that share a store sign alike, and there is no second secret to keep. */
export function reviewSigningKey(dataKey: Buffer): KeyObject {
  const seed = Buffer.from(hkdfSync("sha256", dataKey, "", "purser review signing key", 32));
  return createPrivateKey({ key: Buffer.concat([PKCS8_HEADER, seed]), format: "der", type: "pkcs8" });
}
