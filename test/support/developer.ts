import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { stagedPaths, TEST_USER } from "./namespace/layout.ts";
import { testAuthority } from "./network.ts";
import { type CommandOptions, personAt, type Variables } from "./person.ts";

export type { CommandOptions, Variables };

export type Developer = ReturnType<typeof developer>;

/** A person at a machine of their own: a new home folder, a git identity, and the built `purser` on the PATH. */
export function developer({ name = "developer", env = {} }: { name?: string; env?: Variables } = {}) {
  const person = personAt(mkdtempSync("/home/machine-"), name, {
    USER: TEST_USER.name,
    NODE_EXTRA_CA_CERTS: testAuthority.file,
    GIT_SSL_CAINFO: testAuthority.file,
    SSL_CERT_FILE: testAuthority.file,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    ...env,
  });
  const { purser } = person;
  return Object.assign(person, {
    purser(args: string[], options?: CommandOptions) {
      const { buildErrors } = stagedPaths();
      if (existsSync(buildErrors)) throw new Error(readFileSync(buildErrors, "utf8"));
      return purser(args, options);
    },
  });
}
