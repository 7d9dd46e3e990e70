import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pino from "pino";
import { expect, onTestFinished, vi } from "vitest";
import { LOCAL_PERSON } from "../../src/identity/principal.ts";
import { pathsFor } from "../../src/platform/paths.ts";
import { compose } from "../../src/server/compose.ts";

const PATIENCE = { timeout: 60_000, interval: 20 };

/** A daemon's parts in this process, on the real store and engine. `restart` gives the next daemon on the same data. */
export async function automationHost(url?: string, home = mkdtempSync(join(tmpdir(), "automations-"))) {
  const shared = url && { PURSER_DATABASE_URL: url, PURSER_MASTER_KEY: Buffer.alloc(32, 7).toString("base64") };
  const env = { PURSER_HOME: home, HOME: home, ...shared };
  const paths = pathsFor(env);
  mkdirSync(paths.data, { recursive: true });
  const errors = [];
  const log = pino({ level: "error" }, { write: (line) => void errors.push(line) });
  const { services, api } = await compose(paths, env, log, () => {}, undefined);
  await services.runs.resume();
  services.automations.resume();
  await services.events.resume();

  let closing: Promise<void> | undefined;
  const close = () =>
    (closing ??= (async () => {
      await Promise.all([services.events.close(), services.automations.close()]);
      await Promise.all([services.runs.close(), services.hosts.own.close(), services.broker.driver.close()]);
      await services.accounts.store.close();
      expect(errors).toEqual([]);
    })());
  onTestFinished(close);

  async function call(method: string, path: string, input?: object) {
    const body = input && JSON.stringify(input);
    const headers = { "content-length": `${Buffer.byteLength(body ?? "")}` };
    const reply = await api.request(`/api/v1${path}`, { method, body, headers }, { principal: LOCAL_PERSON });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(`${answer.error.message} ${answer.error.fix}`);
    return answer;
  }
  const post = (path, input = {}) => call("POST", path, { cwd: home, env: {}, ...input });
  /** Oldest first. */
  const runs = async () => (await services.runs.page({ owner: "local", limit: 1000 })).items.reverse();
  let sent = 0;

  return {
    ...{ services, call, post, runs, close },
    configure: (text: string) => writeFileSync(paths.configFile, text),
    restart: () => close().then(() => automationHost(url, home)),
    save: (source: string) => post("/automations", { source }),
    async install(source: string, terms = {}) {
      const { name } = await post("/automations", { source });
      return post(`/automations/${name}/on`, terms);
    },
    /** A delivery to a custom hook. */
    send(hook: string, data: unknown, key = `${Date.now()} ${sent++}`) {
      const happening = { type: "hook.received", data };
      return services.events.accept(hook, { via: "socket", sightings: [{ kind: "happening", key, happening }] });
    },
    /** Until every subscriber has had every event. */
    handedOut: () =>
      vi.waitFor(async () => expect(await services.accounts.store.inbox.nextDue()).toBeUndefined(), PATIENCE),
    /** Waits until each run is at this: its outcome, what it waits for, or else its state. */
    reach: (...wanted: (string | RegExp)[]) =>
      vi.waitFor(async () => {
        const all = await runs();
        expect(all.map((run) => run.result?.outcome ?? run.waitingFor ?? run.state)).toEqual(
          wanted.map((each) => (typeof each === "string" ? each : expect.stringMatching(each))),
        );
        return all;
      }, PATIENCE),
    async state(automation: string, name: string) {
      const key = { automation, scope: JSON.stringify(Array(5).fill(null)), name: JSON.stringify(name) };
      return services.accounts.store.workstreams.get(key);
    },
  };
}
