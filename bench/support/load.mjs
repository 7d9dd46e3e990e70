// Usage: node load.mjs URL COUNT [new]
// Makes COUNT requests, 32 at a time, through HTTPS_PROXY if that is set. Prints the seconds that they took, and the
// microseconds of CPU that each cost this client. With `new`, each has a connection and a full handshake of its own.
//
// It shares the cores with what it measures, so it does as little as wrk does, which cannot use a proxy: it checks no
// certificate, and of a reply only the status and the length. It offers the key exchange that Debian's git and curl do.

import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import { connect as connectSecurely, createSecureContext } from "node:tls";

const [address, count, fresh] = process.argv.slice(2);
const url = new URL(address);
const proxy = process.env.HTTPS_PROXY && new URL(process.env.HTTPS_PROXY);
const { address: host } = await lookup((proxy || url).hostname, 4);
const secureContext = createSecureContext({ ca: [], ecdhCurve: "X25519" });

const message = (...lines) => Buffer.from(`${lines.filter(Boolean).join("\r\n")}\r\n\r\n`);
const request = message(
  `GET ${url.pathname} HTTP/1.1`,
  `Host: ${url.host}`,
  `Authorization: Bearer ${process.env.API_KEY}`,
);
const tunnelRequest = message(
  `CONNECT ${url.host}:443 HTTP/1.1`,
  `Host: ${url.host}:443`,
  proxy?.username && `Proxy-Authorization: Basic ${btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`))}`,
);

function requireSuccess(reply) {
  if (!/^HTTP\/1\.[01] 200 /.test(reply)) throw new Error(`${address} answered ${reply.slice(0, 500)}`);
}

function isWhole(reply) {
  const bodyAt = reply.indexOf("\r\n\r\n") + 4;
  if (bodyAt < 4) return false;
  requireSuccess(reply);
  const length = /\r\ncontent-length: (\d+)/i.exec(reply.slice(0, bodyAt))?.[1];
  return length ? reply.length === bodyAt + Number(length) : reply.endsWith("\r\n0\r\n\r\n");
}

async function open() {
  const socket = connect({ host, port: proxy ? Number(proxy.port) : 443, noDelay: true });
  if (proxy) {
    socket.write(tunnelRequest);
    requireSuccess(String(await once(socket, "data")));
  }
  return connectSecurely({ socket, servername: url.hostname, secureContext, rejectUnauthorized: false });
}

let left = Number(count);

/** Sends the request, and again for as long as `another` says. */
function converse(socket, another) {
  return new Promise((done, fail) => {
    let reply = "";
    socket.on("error", fail).on("end", () => fail(new Error(`${address} hung up`)));
    socket.on("data", (chunk) => {
      reply += chunk.toString("latin1");
      if (!isWhole(reply)) return;
      reply = "";
      if (another()) socket.write(request);
      else done(socket.destroy());
    });
    socket.write(request);
  });
}

async function work() {
  while (left-- > 0) await converse(await open(), () => !fresh && left-- > 0);
}

const [began, usedBefore] = [performance.now(), process.cpuUsage()];
await Promise.all(Array.from({ length: 32 }, work));
const { user, system } = process.cpuUsage(usedBefore);
console.log((performance.now() - began) / 1000, (user + system) / Number(count));
