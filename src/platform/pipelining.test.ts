import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { withBoundedPipeline } from "./pipelining.ts";

const REQUEST = "GET / HTTP/1.1\r\nhost: here\r\n\r\n";

async function connectTo(listener) {
  const server = createServer(withBoundedPipeline(listener)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return connect(server.address().port, "127.0.0.1").on("error", () => {});
}

test("a client that sends requests and takes no reply is cut off, with few of them begun", async () => {
  const begun = vi.fn();
  const client = await connectTo(begun);
  client.resume().write(REQUEST.repeat(5000));
  await new Promise((resolve) => client.on("close", resolve));
  expect(begun).toHaveBeenCalledTimes(33);
});

test("a client that pipelines and reads goes on for as long as it likes", async () => {
  const client = await connectTo((_request, response) => setImmediate(() => response.end("answer")));
  let read = "";
  client.on("data", (chunk) => {
    read += chunk;
  });
  for (let sent = 20; sent <= 100; sent += 20) {
    client.write(REQUEST.repeat(20));
    await vi.waitFor(() => expect(read.split("answer")).toHaveLength(sent + 1), { interval: 2, timeout: 10_000 });
  }
});
