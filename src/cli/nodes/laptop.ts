import { existsSync } from "node:fs";
import { bareSecret } from "../../platform/pasted-secret.ts";
import { pathsFor } from "../../platform/paths.ts";
import { laptopPaths } from "../../server/uplink/enrolment.ts";

export const hasWorkedFor = (server: string) => existsSync(laptopPaths(pathsFor(process.env), server).data);

/** What this machine's daemon needs to link to a server. It reads a saved sign-in by itself. */
export const wishFor = (server: string) => ({
  server,
  key: bareSecret(process.env.PURSER_API_KEY ?? "") || undefined,
  env: { ...process.env } as Record<string, string>,
});
