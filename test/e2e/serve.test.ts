import { expect, test, vi } from "vitest";
import { developer } from "../support/developer.ts";
import { freePort } from "../support/processes.ts";

test("purser serve takes over from an idle daemon, lets nobody in, and stops cleanly", async () => {
  const operator = developer();
  await operator.purser(["sessions"]);
  const server = operator.start(["purser", "serve", "--listen", "127.0.0.1:0"]);
  await vi.waitFor(() => expect(server.output.stdout, server.output.stderr).toContain("Serving"), { timeout: 30_000 });
  const [url, port] = /http:\/\/localhost:(\d+)/.exec(server.output.stdout);

  const statusOf = async (path: string) => (await fetch(url + path)).status;
  expect(await Promise.all(["/healthz", "/readyz", "/api/v1/sessions"].map(statusOf))).toEqual([200, 200, 401]);
  expect(await operator.purser(["sessions", "--json"])).toMatchObject({ code: 0, stdout: "[]\n" });

  const twin = await operator.purser(["serve", "--listen", "127.0.0.1:0"]);
  expect(twin).toMatchObject({ code: 1, stderr: expect.stringContaining("Another Purser is serving") });
  const rival = await developer().purser(["serve", "--listen", `127.0.0.1:${port}`]);
  expect(rival).toMatchObject({ code: 1, stderr: expect.stringContaining("something else is listening there") });

  server.child.kill("SIGTERM");
  await vi.waitFor(() => expect(server.child.exitCode).toBe(0), { timeout: 30_000 });
});

test("a server logs each request as JSON, shows its metrics only to a scraper or an admin, and drains", async () => {
  const [port, scraped] = [await freePort(), await freePort()];
  const env = { PURSER_LISTEN: `${port}`, PURSER_METRICS_LISTEN: `${scraped}`, PURSER_DRAIN_SECONDS: "3600" };
  const server = developer({ env }).start(["purser", "serve", "--capacity", "7"]);
  await server.waitFor(/setup\/\w+\n/);
  const [link, secret] = /http\S+setup\/(\w+)/.exec(server.output.stdout);
  const statusOf = async (path: string) => (await fetch(`http://localhost:${port}${path}`)).status;

  expect((await fetch(link, { headers: { "x-request-id": "mine" } })).headers.get("x-request-id")).toBe("mine");
  expect(await Promise.all(["/metrics", "/api/v1/runs/abc"].map(statusOf))).toEqual([401, 401]);
  const metrics = await (await fetch(`http://127.0.0.1:${scraped}/metrics`)).text();
  for (const line of [
    "purser_database_up 1",
    'purser_session_capacity{kind="server"} 7',
    'purser_runs{state="waiting"} 0',
    'purser_http_request_duration_seconds_count{method="GET",route="/api/v1/runs/:id",status="401"} 1',
  ])
    expect(metrics).toContain(`\n${line}\n`);

  server.child.kill("SIGTERM");
  await expect.poll(() => statusOf("/readyz")).toBe(503);
  expect([await statusOf("/healthz"), (await fetch(link)).status]).toEqual([200, 200]);
  const { stderr } = await server.stop("SIGKILL");
  const lines = stderr
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ level: "info", request: "mine", method: "GET", status: 200 }));
  expect(stderr + metrics).not.toContain(secret);
});

test.each([
  [["--listen", "nowhere"], "Write HOST:PORT"],
  [["--listen", "localhost:70000"], "Write HOST:PORT"],
  [["--public-url", "https://example.com/purser"], "with no path"],
])("purser serve %j is wrong usage", async (flags, fix) => {
  expect(await developer().purser(["serve", ...flags])).toMatchObject({
    code: 64,
    stderr: expect.stringContaining(fix),
  });
});
