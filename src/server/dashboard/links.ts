import { createHmac, timingSafeEqual } from "node:crypto";

/** Any user of the machine can connect to the page, so a link carries proof that Purser made it for these approvals. */
export class Links {
  readonly #key: Buffer;

  constructor(dataKey: Buffer) {
    this.#key = createHmac("sha256", dataKey).update("approval links").digest();
  }

  pathTo(ids: string[]): string {
    const batch = ids.join("-");
    return `/approve/${batch}/${this.#proofOf(batch)}`;
  }

  /** Undefined unless `pathTo` gave these two parts. */
  idsIn(batch: string, proof: string): string[] | undefined {
    const [given, wanted] = [Buffer.from(proof), Buffer.from(this.#proofOf(batch))];
    return given.length === wanted.length && timingSafeEqual(given, wanted) ? batch.split("-") : undefined;
  }

  /** In hexadecimal, since terminals leave a final dash or underscore out of a link. */
  #proofOf(batch: string): string {
    return createHmac("sha256", this.#key).update(batch).digest("hex").slice(0, 32);
  }
}
