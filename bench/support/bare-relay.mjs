// Usage: node bare-relay.mjs ADDRESS CERTIFICATE ORIGIN KEY
// The least that a proxy on Node's HTTP server and undici can do: it adds the key, and checks, masks and records nothing.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { Agent } from "undici";

const [address, file, origin, key] = process.argv.slice(2);
const pem = readFileSync(file);
const headers = { authorization: `Bearer ${key}` };
const pool = new Agent({ allowH2: false, headersTimeout: 0, bodyTimeout: 0 });

const options = { key: pem, cert: pem, keepAliveTimeout: 0, optimizeEmptyRequests: true };
createServer(options, ({ method, url: path }, response) => {
  pool.dispatch(
    { origin, method, path, headers },
    {
      onRequestStart() {},
      onResponseStart: (_, status, replied) => response.writeHead(status, replied),
      onResponseData: (_, chunk) => response.write(chunk),
      onResponseEnd: () => response.end(),
      onResponseError: () => response.destroy(),
    },
  );
}).listen(443, address);
