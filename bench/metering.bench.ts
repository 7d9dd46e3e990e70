import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { serve } from "../test/support/front.ts";
import { onTheWire } from "../test/support/models/wire.ts";
import { openSession, signIn } from "../test/support/open-session.ts";
import { daemonsOf } from "../test/support/sessions.ts";
import { inTurns, report, timed, written } from "./support/figures.ts";
import { cpuMicroseconds } from "./support/usage.ts";

/** The two paths differ only in that the first is a model call. */
const [METERED, PLAIN] = ["v1/chat/completions", "plain"].map((path) => `https://models.test/${path}`);

const CONNECTOR = `[connectors.models]
hosts = "models.test"
header = { name = "Authorization", value = "Bearer {token}" }
operations = [{ method = "POST", path = "/**", query = { "*" = "*" } }]
`;

const STREAMS = 100;
const WARM_UPS = 12;
const REQUEST = { model: "m", stream: true, stream_options: { include_usage: true }, max_tokens: 1000 };

async function start() {
  // No word comes twice, or the watchdog would cut the reply.
  const words = Array.from({ length: 4000 }, (_, index) => `${(index * 7919).toString(36)} `);
  const [comment, first, ...events] = onTheWire("chat", { text: words }, REQUEST).events;
  const last = events.splice(words.length);
  await serve("models.test", async (request, response) => {
    await text(request);
    const pieces = Number(new URL(request.url, METERED).searchParams.get("pieces"));
    response.writeHead(200, { "content-type": "text/event-stream" }).write(comment + first);
    // No model has finished by the time that its first event arrives.
    if (pieces === 0) await setTimeout(5);
    for (let sent = 0; sent < pieces; sent += 50)
      await new Promise((next) => response.write(events.slice(sent, sent + 50).join(""), next));
    response.end(last.join(""));
  });
  const user = developer();
  await user.repository();
  user.write(`${user.purserHome}/config.toml`, CONNECTOR);
  const turn = { role: "user", content: [{ type: "text", text: "A line of a file.\n".repeat(50) }] };
  for (const kilobytes of [1, 100, 1000])
    user.write(`project/${kilobytes}.json`, JSON.stringify({ ...REQUEST, messages: Array(kilobytes).fill(turn) }));
  user.write("project/first-byte.mjs", readFileSync(`${import.meta.dirname}/support/first-byte.mjs`));
  await signIn(user, "models", "key-for-the-benchmark");
  return { user, session: await openSession(user, ["--use", "models", "--budget-tokens", "1000000000"]) };
}

test("what metering adds to the first byte", async () => {
  const { user, session } = await start();
  const rounds = 100;
  for (const kilobytes of [100, 1000]) {
    const printed = await session.ok(`node first-byte.mjs ${kilobytes}.json ${rounds} ${METERED} ${PLAIN}`);
    const [metered, plain] = printed.split(" ").map(Number);
    const measure = `added to the first byte of a model's reply, for a request of ${written(kilobytes, "KB")}`;
    const sent = readFileSync(user.path(`project/${kilobytes}.json`));
    const { parsing } = await inTurns({ parsing: () => timed(() => JSON.parse(sent.toString())) }, { rounds: 31 });
    const against = `unmetered ${written(plain, "ms")}, \`JSON.parse\` alone ${written(parsing, "ms")}`;
    report(measure, "ms", metered - plain, 1, against);
  }
  expect(JSON.parse(await session.ok("purser status --json")).spending.tokens).toBe(2 * rounds * 120);
});

test("many streams at once", async () => {
  const { user, session } = await start();
  const [daemon] = daemonsOf(user);
  const peakMegabytes = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${daemon}/status`, "utf8"))[1]) / 1024;
  async function streams(pieces: number) {
    const before = cpuMicroseconds(daemon);
    const parallel = `-Z --parallel-immediate --parallel-max ${STREAMS}`;
    await session.ok(`curl -fsS ${parallel} -d @1.json '${METERED}?pieces=${pieces}&call=[1-${STREAMS}]' >/dev/null`);
    return { perEvent: (cpuMicroseconds(daemon) - before) / (STREAMS * pieces), peak: peakMegabytes() };
  }
  // The heap takes this long to reach the size at which it is collected, however long the streams are.
  for (let round = 0; round < WARM_UPS; round++) await streams(1000);
  const [short, long] = [await streams(1000), await streams(4000)];
  expect(JSON.parse(await session.ok("purser status --json")).spending.tokens).toBe((WARM_UPS + 2) * STREAMS * 120);
  report(`the daemon's processor time for each event of ${STREAMS} streams`, "µs", long.perEvent);
  report("that time in streams of 4,000 events, against streams of 1,000", "x", long.perEvent / short.perEvent, 1.2);
  report(
    "growth of the daemon's peak memory from the shorter streams to the longer",
    "MB",
    long.peak - short.peak,
    20,
    `from ${written(short.peak, "MB")}`,
  );
});
