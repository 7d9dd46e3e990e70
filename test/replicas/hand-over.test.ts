import { expect, test } from "vitest";
import { Intents } from "../../src/broker/intents.ts";
import { write } from "../../src/workflows/steps/write.ts";
import { onEachDatabase } from "../store/databases.ts";
import { aborted, eventually, host, workflowOf } from "../workflows/host.ts";

onEachDatabase((fresh) => {
  test("a write that is left in doubt as its run moves is sent again only by a retry", async () => {
    const [database, sent, shown] = [await fresh(), [], []];
    const store = await database.open();
    const moving = Promise.withResolvers();
    const forge = {
      comments: async () => shown,
      async addComment(_on, text) {
        if (sent.push(text) > 1) return shown.push({ author: { login: "bot" }, text, url: "there" });
        await moving.promise;
        throw new Error("no answer");
      },
    };
    const tools = {
      ...{ files: store.runFiles, intents: new Intents(store.intents, "any", async () => {}) },
      ...{ actor: async () => ({}), judgedForge: async () => forge },
    };
    const task = { mode: "maintainer", repository: { path: "acme/app" } };
    const comment = { tool: "comment", on: { kind: "change", number: 1 }, input: { text: "Hello" }, what: "comment" };
    const errand = workflowOf((context) => write({ ...context, tools, task, log: { changed() {} } }, comment));

    const one = await host(database, [errand], { node: "one" });
    const id = await one.start();
    await eventually(() => expect(sent).toHaveLength(1));
    await Promise.all([one.close(), moving.resolve()]);
    const two = await host(database, [errand], { node: "two" });
    await eventually(async () => expect((await store.runs.find(id)).ended_at).not.toBeNull());
    expect(sent).toHaveLength(1);
    expect((await two.reaches(id, "failed")).problem.code).toBe("outcome-unknown");

    await two.retry(id);
    await two.reaches(id, "done");
    expect(sent).toHaveLength(2);
  });

  test("a server whose step fails after another has taken the run stops none of its sessions", async () => {
    const wentOn = Promise.withResolvers();
    const errand = workflowOf(async ({ id, step }) => {
      await step("work", async ({ adopt }) => {
        await adopt({ id: "s1", name: "agent" });
        const run = await one.store.runs.find(id);
        await one.store.runs.bind(run, run.execution, { node: "two" });
        throw new Error("it woke to find its links gone");
      }).catch(wentOn.resolve);
      await step("rest", ({ signal }) => aborted(signal));
    });
    const one = await host(await fresh(), [errand], { node: "one" });
    await one.start();
    await wentOn.promise;
    expect(one.stopped).toEqual([]);
  });
});
