import { type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import { Failure, messageOf, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Upstream } from "../../platform/upstream.ts";
import type { ErrorBody } from "../api/protocol.ts";
import { GREETING_HEADER, type Greeting, LINK_PATH, LINK_PROTOCOL, type Welcome } from "../nodes/protocol.ts";
import { isConfidential } from "../team/address.ts";

const ANSWER_WITHIN_MS = 15_000;
const LARGEST_REFUSAL = 10_000;

export interface Dialled {
  socket: Socket;
  welcome: Welcome;
}

/** Goes out as all of the machine's traffic does, through its proxy and with its certificates. */
export async function dialServer(
  server: string,
  upstream: Upstream,
  bearer: string,
  greeting: Greeting,
): Promise<Dialled> {
  if (!isConfidential(server))
    throw usageFailure("A node links only over HTTPS, or within this machine.", "Give the server's https:// address.");
  const url = new URL(server);
  const secure = url.protocol === "https:";
  const to = { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || (secure ? 443 : 80)) };
  const socket = await (secure ? upstream.connectSecurely(to, "named") : upstream.dial(to, "named"));
  const headers = {
    ...{ host: url.host, connection: "upgrade", upgrade: LINK_PROTOCOL, authorization: `Bearer ${bearer}` },
    [GREETING_HEADER]: encodeURIComponent(JSON.stringify(greeting)),
  };
  const patience = setTimeout(() => socket.destroy(new Error("it did not answer")), ANSWER_WITHIN_MS);
  try {
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ path: LINK_PATH, headers, createConnection: () => socket })
        .on("upgrade", (upgraded, _socket, early) => {
          if (early.length > 0) socket.unshift(early);
          resolve(upgraded);
        })
        .on("response", resolve)
        .on("error", reject)
        .end();
    });
    if (reply.statusCode !== 101) throw await refusalIn(reply);
    const welcome = JSON.parse(decodeURIComponent(String(reply.headers[GREETING_HEADER])));
    return { socket: socket.on("error", () => {}).setNoDelay(), welcome };
  } catch (error) {
    socket.destroy();
    if (error instanceof Failure) throw error;
    throw new Failure({
      code: "unreachable",
      message: `${server} did not take the link: ${printable(messageOf(error))}.`,
      fix: "Check that purser serve is running there, and that its proxy passes Upgrade requests.",
    });
  } finally {
    clearTimeout(patience);
  }
}

/** Only the server's answer to the upgrade counts. Any other is what became of a request that a proxy rewrote. */
async function refusalIn(reply: IncomingMessage): Promise<Error> {
  if (reply.headers[GREETING_HEADER] === undefined) return new Error(`the answer had status ${reply.statusCode}`);
  let text = "";
  for await (const piece of reply.setEncoding("utf8")) {
    text += piece;
    if (text.length > LARGEST_REFUSAL) break;
  }
  const { error, kind }: ErrorBody = JSON.parse(text);
  return new Failure(error, kind);
}
