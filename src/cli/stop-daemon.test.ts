import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAEMON_SOCKET } from "../platform/local-socket.ts";
import { stopDaemon } from "./stop-daemon.ts";

test.each([
  ["does not answer", undefined],
  ["agrees, and then stays", JSON.stringify({ pid: process.pid })],
])("a forced stop gives up on a daemon that %s", async (_what, answer) => {
  const home = mkdtempSync(join(tmpdir(), "purser-stop-"));
  vi.stubEnv("PURSER_HOME", home);
  const patience = new AbortController();
  const daemon = createServer((request, response) => {
    if (!answer) return patience.abort();
    request.socket.once("close", () => patience.abort());
    response.end(answer);
  }).listen(join(home, DAEMON_SOCKET));
  onTestFinished(() => {
    daemon.close();
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  await once(daemon, "listening");
  await expect(stopDaemon({ force: true }, patience.signal)).rejects.toMatchObject({
    problem: { code: "daemon-stuck" },
  });
});
