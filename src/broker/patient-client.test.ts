import { expect, test } from "vitest";
import { TooSlow } from "../identity/forge-client.ts";
import { unreachable } from "../platform/dial.ts";
import { patientClient } from "./patient-client.ts";

const NOW = "Sat, 02 Jan 2027 12:00:00 GMT";
const reset = (seconds) => ({
  date: NOW,
  "x-ratelimit-remaining": "0",
  "x-ratelimit-reset": String(Date.parse(NOW) / 1000 + seconds),
});

const gitLabs = (seconds) => ({
  date: NOW,
  "ratelimit-remaining": "0",
  "ratelimit-reset": String(Date.parse(NOW) / 1000 + seconds),
});

test.each([
  ["a read after a server error", {}, [[502], [200]], [250], 200],
  ["a read after a lost connection", {}, ["down", [200]], [250], 200],
  ["a read three times at most", {}, [[500], [500], [500], [200]], [250, 1000], 500],
  ["a read when Retry-After says", {}, [[429, { "retry-after": "7" }], [200]], [7000], 200],
  ["a read when the limit resets, by the forge's clock", {}, [[403, reset(30)], [200]], [30_000], 200],
  ["no read whose limit resets much later", {}, [[403, reset(1800)], [200]], [], 403],
  ["a read when GitLab's limit resets", {}, [[429, gitLabs(20)], [200]], [20_000], 200],
  [
    "no read under a limit that names no end",
    {},
    [[429, { ...reset(30), "x-ratelimit-remaining": "9" }], [200]],
    [],
    429,
  ],
  ["a read only once after silence", {}, ["silent", "silent", [200]], [250], "unreachable"],
  ["no read that was simply refused", {}, [[403], [200]], [], 403],
  ["a query that is posted", { method: "POST", onlyReads: true }, [[503], [200]], [250], 200],
  ["no write after a server error", { method: "POST" }, [[502], [200]], [], 502],
  ["no write after a lost connection", { method: "PUT" }, ["down", [200]], [], "unreachable"],
])("tries again %s", async (_what, call, replies, waits, last) => {
  const waited = [];
  const forge = async () => {
    const reply = replies.shift();
    if (reply === "silent") throw new TooSlow("forge.test");
    if (reply === "down") throw unreachable({ host: "forge.test", port: 443 }, "reset");
    return { status: reply[0], headers: reply[1] ?? {}, body: Buffer.alloc(0) };
  };
  const client = patientClient(forge, async (ms) => waited.push(ms));
  const result = await client({ url: "https://forge.test/", ...call }).then(
    ({ status }) => status,
    (error) => error.problem.code,
  );
  expect([waited, result]).toEqual([waits, last]);
});
