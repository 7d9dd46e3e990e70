import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { createAuthority } from "../../../test/support/certificates.ts";
import { freePort } from "../../../test/support/processes.ts";
import { Failure } from "../../platform/failure.ts";
import { Peers } from "./peers.ts";

const KEY = Buffer.alloc(32, 1);
const UNREACHABLE = { problem: { code: "node-unreachable" } };

function server(key = KEY) {
  const calls = [];
  const hostHere = (node) => ({
    log: async (id) => calls.push(id) && Readable.from([Buffer.from(`${id} on ${node}`)], { objectMode: false }),
    stop: () => Promise.reject(new Failure({ code: "session-ended", message: "Ended.", fix: "None." })),
  });
  const peers = new Peers({ key, hostHere, unreachable() {} });
  onTestFinished(() => peers.close());
  return { peers, calls, listen: (port) => peers.listen({ host: "127.0.0.1", port }) };
}

const hostAt = (port, key = KEY) => server(key).peers.hostAt(`127.0.0.1:${port}`, "n1");

test("a server reaches another's host, with streams and failures intact, and again after that one restarts", async () => {
  const [port, first] = [await freePort(), server()];
  const { peers } = server();
  const host = () => peers.hostAt(`127.0.0.1:${port}`, "n1");
  await first.listen(port);
  expect(await text(await host().log("s1"))).toBe("s1 on n1");
  await expect(host().stop("s1")).rejects.toMatchObject({ problem: { code: "session-ended" } });

  first.peers.close();
  await vi.waitFor(() => expect(typeof host()).toBe("undefined"), 20_000);
  await server().listen(port);
  await vi.waitFor(() => expect(typeof host()).toBe("function"), 20_000);
  expect(await text(await host().log("s3"))).toBe("s3 on n1");
});

test("a server with another master key is not served", async () => {
  const [port, { listen, calls }] = [await freePort(), server()];
  await listen(port);
  await expect(hostAt(port, Buffer.alloc(32, 2)).log("s1")).rejects.toMatchObject(UNREACHABLE);
  expect(calls).toEqual([]);
});

test("a listener that has a certificate in place of the key is sent nothing", async () => {
  const received = [];
  const other = createServer(createAuthority().certificateFor("localhost"), (socket) =>
    socket.on("error", () => {}).on("data", (data) => received.push(data)),
  );
  await once(other.listen(0, "127.0.0.1"), "listening");
  await expect(hostAt(other.address().port).log("s1")).rejects.toMatchObject(UNREACHABLE);
  await once(other.close(), "close");
  expect(received).toEqual([]);
});
