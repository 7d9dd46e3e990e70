import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { cleanUp } from "./clean-up.ts";

const BULK_BYTES = 8192;

/** A way to a local port that a test can break. What is on its way when it breaks is lost. */
export async function unreliableNetwork(port: number) {
  const sockets = new Set<Socket>();
  let isDown = false;
  let bytesLeft = Infinity;

  const network = {
    url: "",
    cuts: 0,
    /** After each so many bytes, in either direction, every connection is cut, in the middle of something large. */
    cutEvery: Infinity,
    down() {
      isDown = true;
      cut();
    },
    up() {
      isDown = false;
    },
  };
  function cut() {
    network.cuts++;
    bytesLeft = network.cutEvery;
    for (const socket of sockets) socket.destroy();
  }
  function carry(from: Socket, to: Socket) {
    sockets.add(from);
    from.on("error", () => {}).on("end", () => to.end());
    from.on("close", (failed) => sockets.delete(from) && failed && to.destroy());
    from.on("data", (chunk) => {
      bytesLeft = Math.min(bytesLeft, network.cutEvery) - chunk.length;
      if (bytesLeft <= 0 && chunk.length > BULK_BYTES) cut();
      else if (!to.write(chunk)) from.pause();
    });
    to.on("drain", () => from.resume());
  }

  const options = { noDelay: true, allowHalfOpen: true };
  const server = createServer(options, (client) => {
    if (isDown) return void client.destroy();
    const upstream = connect({ ...options, host: "127.0.0.1", port });
    carry(client, upstream);
    carry(upstream, client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => {
    network.down();
    server.close();
  });
  network.url = `http://localhost:${(server.address() as AddressInfo).port}`;
  return network;
}
