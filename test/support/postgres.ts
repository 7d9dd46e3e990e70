import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { requirePeer } from "./peers.ts";
import { freePort, outputOf, run, start } from "./processes.ts";

const NOBODY = 65534;

/** A new, empty PostgreSQL server. It works in unit tests too, and the caller stops it. */
export async function startPostgres() {
  const postgres = requirePeer("postgres");
  const folder = mkdtempSync("/tmp/purser-postgres-");
  // PostgreSQL refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (account) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { PATH: "/usr/bin:/bin", LC_ALL: "C" } };

  const initdb = join(dirname(postgres), "initdb");
  await outputOf(run([initdb, "-D", "data", "-U", "purser", "--auth=trust", "--no-sync", "-E", "UTF8"], options));
  const port = await freePort();
  const command = [postgres, "-D", "data", "-F", "-h", "127.0.0.1", "-p", String(port), "-k", folder];
  async function launch() {
    const running = start(["setpriv", "--pdeathsig=QUIT", ...command], options);
    await running.waitFor("ready to accept connections");
    return running;
  }
  let server = await launch();

  return {
    ...{ port, url: `postgres://purser@127.0.0.1:${port}/postgres` },
    /** Ends every connection, and starts again once `meanwhile` is over. */
    async restart(meanwhile: () => unknown = () => {}) {
      await server.stop("SIGINT");
      try {
        await meanwhile();
      } finally {
        server = await launch();
      }
    },
    async stop() {
      await server.stop("SIGINT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
