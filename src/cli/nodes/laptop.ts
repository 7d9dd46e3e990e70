import { existsSync } from "node:fs";
import { pathsFor } from "../../platform/paths.ts";
import { laptopPaths } from "../../server/uplink/enrolment.ts";

export const hasWorkedFor = (server: string) => existsSync(laptopPaths(pathsFor(process.env), server).data);

/** What this machine's daemon needs to link to a server. It reads a saved sign-in by itself. */
export const wishFor = (server: string) => ({
  server,
  key: process.env.PURSER_API_KEY?.trim() || undefined,
  env: { ...process.env } as Record<string, string>,
});
