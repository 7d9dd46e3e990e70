import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../platform/durable.ts";
import { errnoOf, Failure, messageOf } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";

// The CLI loads this file, so it imports nothing heavy.

/** How `purser node join` was asked to run. */
export interface Joining {
  server: string;
  name: string;
  capacity: number;
}

/** The node makes its own secret, and stores it before the server hears of it, so a lost answer loses nothing. */
export interface Enrolment {
  server: string;
  secret: string;
  /** One that is `refused` keeps its secret, since the server may have been started on the wrong store. */
  state: "new" | "joined" | "refused";
}

/** A folder of its own, so that the machine can have a daemon as well. */
export const nodePaths = (paths: Paths, folder = "node"): Paths => ({
  ...paths,
  data: join(paths.data, folder),
  outer: paths.data,
});

export const laptopPaths = (paths: Paths, server: string) =>
  nodePaths(paths, `here-${hash("sha256", server).slice(0, 12)}`);

export const enrolmentFile = ({ data }: Paths) => join(data, "enrolment.json");

export function readEnrolment(paths: Paths): Enrolment | undefined {
  const file = enrolmentFile(paths);
  try {
    const { server, secret, state } = JSON.parse(readFileSync(file, "utf8").trim());
    if (typeof server === "string" && /^\w+$/.test(secret ?? "") && ["new", "joined", "refused"].includes(state))
      return { server, secret, state };
    throw new Error("it does not hold an enrolment");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw new Failure({
      code: "bad-enrolment",
      // What JSON.parse says quotes the file.
      message: `${file} cannot be read: ${error instanceof SyntaxError ? "it is not JSON" : messageOf(error)}.`,
      fix: "Put it right, or remove it and join again with a new token.",
    });
  }
}

export function writeEnrolment(paths: Paths, enrolment: Enrolment): void {
  const file = enrolmentFile(paths);
  replaceFile(file, JSON.stringify(enrolment), { mode: 0o600, flush: true });
}
