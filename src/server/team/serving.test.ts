import { expect, test } from "vitest";
import { servingFrom } from "./serving.ts";

test.each([
  [{}, {}, { host: "127.0.0.1", port: 7420, capacity: 200, peer: undefined, metrics: undefined, drainMs: 0 }],
  [{}, { PURSER_LISTEN: ":80", PURSER_CAPACITY: " 0\n", PURSER_PUBLIC_URL: "" }, { host: "0.0.0.0", capacity: 0 }],
  [{ capacity: "4" }, { PURSER_CAPACITY: "many", PURSER_DRAIN_SECONDS: "10" }, { capacity: 4, drainMs: 10_000 }],
  [{ "peer-listen": "10.0.0.1:7421" }, {}, { peer: { address: "10.0.0.1:7421" } }],
  [{ "peer-listen": "[::]:7421" }, { PURSER_PEER_ADDRESS: "fd00::1:7421" }, { peer: { address: "[fd00::1]:7421" } }],
])("%j with %j serves as %j", (flags, env, serving) => {
  expect(servingFrom(flags, env)).toMatchObject(serving);
});

test.each([
  [{}, { PURSER_CAPACITY: "-1" }, 'PURSER_CAPACITY is "-1"'],
  [{ "drain-seconds": "10s" }, {}, '--drain-seconds is "10s"'],
  [{}, { PURSER_PEER_ADDRESS: "10.0.0.1" }, 'PURSER_PEER_ADDRESS is "10.0.0.1"'],
  [{ "peer-address": "10.0.0.1:7421" }, {}, "Nothing listens"],
  [{ "peer-listen": "0.0.0.0:7421" }, {}, "need a fixed address"],
])("%j with %j is refused: %s", (flags, env, message) => {
  expect(() => servingFrom(flags, env)).toThrow(message);
});
