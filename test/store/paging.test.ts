import * as fc from "fast-check";
import { expect, test } from "vitest";
import { allOf } from "../../src/cli/pages.ts";
import { grantOf } from "../policy/builders.ts";
import { onEachDatabase } from "./databases.ts";

const maybe = (...values) => fc.constantFrom(undefined, ...values);

const paging = {
  limit: fc.constantFrom(97, 1000),
  order: maybe("oldest"),
  since: maybe(1020),
  until: maybe(1070),
};

/** What a list must hold, worked out the slow way from rows in the order of their ties. */
function expected(rows, timeOf, { order, since = 0, until = 9999 }) {
  const sorted = rows.filter((row) => timeOf(row) >= since && timeOf(row) < until);
  sorted.sort((a, b) => timeOf(a) - timeOf(b));
  return order === "oldest" ? sorted : sorted.reverse();
}

const agrees = (row, wanted) => Object.entries(wanted).every(([name, value]) => [undefined, row[name]].includes(value));

const mentions = (text, search = "") =>
  search.split(" ").every((word) => text.toLowerCase().includes(word.toLowerCase()));

onEachDatabase((fresh) => {
  test("any audit query gives each of its entries once and in order, however it is cut into pages", async () => {
    const { audit } = await (await fresh()).open();
    const rows = Array.from({ length: 4500 }, (_, n) => ({
      ...{ time: 1000 + ((n * 37) % 101), owner: n % 10 ? "one" : "two", session: `s${n % 3}`, reason: `#${n}` },
      ...{ action: n % 7 ? "fetch" : "push", decision: ["refuse", "ask"][n % 11] ?? "allow" },
      target: n % 1499 ? "Acme/App" : "100%_sure!",
    }));
    await audit.append(rows);
    const queries = fc.record({
      ...paging,
      ...{ owner: maybe("one", "two"), session: maybe("s1"), action: maybe("push"), refusedOnly: maybe(true) },
      ...{ decision: maybe(undefined, "ask", "allow"), search: maybe("aCME push", "%_", "e!", "nowhere") },
    });
    const holds = fc.asyncProperty(queries, async (query) => {
      const { owner, session, action, decision, refusedOnly, search } = query;
      const wanted = rows
        .filter((row) => agrees(row, { owner, session, action, decision }))
        .filter((row) => !(refusedOnly && row.decision === "allow") && mentions(`${row.action} ${row.target}`, search));
      const found = await allOf((cursor) => audit.page({ ...query, cursor }));
      expect(found.map(({ reason }) => reason)).toEqual(
        expected(wanted, ({ time }) => time, query).map(({ reason }) => reason),
      );
    });
    await fc.assert(holds, { seed: 11, numRuns: 80 });
  });

  test("so does any query of sessions, which finds them by their titles too", async () => {
    const { sessions, models } = await (await fresh()).open();
    const rows = Array.from({ length: 30 }, (_, n) => ({
      ...{ id: `s${10 + n}`, name: `job${n}`, owner: n % 4 ? "one" : "two", family: `s${10 + (n % 3)}`, parent: null },
      ...{ node: "laptop", depth: 0, identity: "developer", state: n % 5 ? "ended" : "running", exitCode: null },
      ...{ command: [n % 2 ? "make" : "claude"], source: {}, grant: grantOf(), endedAt: null },
      startedAt: 1000 + ((n * 30) % 100),
    }));
    for (const row of rows) await sessions.add(row);
    await models.entitle("s17", "Mend the parser");
    const queries = fc.record({
      ...{ ...paging, limit: fc.constantFrom(1, 4), owner: maybe("one"), state: maybe("running", "ended") },
      ...{ family: maybe(undefined, "s11"), exceptOwner: maybe("two"), search: maybe("claude", "PARSER job") },
    });
    const holds = fc.asyncProperty(queries, async (query) => {
      const { owner, state, family, exceptOwner, search } = query;
      const wanted = rows
        .filter((row) => agrees(row, { owner, state, family }) && row.owner !== exceptOwner)
        .filter(({ id, name, command }) => mentions(`${name} ${command} ${id === "s17" ? "parser" : ""}`, search));
      expect(await allOf((cursor) => sessions.page({ ...query, cursor }))).toEqual(
        expected(wanted, ({ startedAt }) => startedAt, query),
      );
    });
    await fc.assert(holds, { seed: 11, numRuns: 80 });
  });

  test("a search ignores the case of letters beyond ASCII, and takes no character for a pattern", async () => {
    const { audit } = await (await fresh()).open();
    const entry = { time: 1, owner: "one", action: "push", decision: "allow", reason: "" };
    await audit.append(["Übergröße", "ОШИБКА", "[é*?]", "éa"].map((target) => ({ ...entry, target })));
    const found = async (search) => (await audit.page({ limit: 9, search })).items.map(({ target }) => target);
    expect(await Promise.all(["üBERGRÖß PUSH", "ошибка", "[É*?]", "É*", "É?", "É_", "sé"].map(found))).toEqual([
      ["Übergröße"],
      ["ОШИБКА"],
      ["[é*?]"],
      ["[é*?]"],
      [],
      [],
      [],
    ]);
  });

  test("a cursor that no page gave is refused", async () => {
    const { audit } = await (await fresh()).open();
    for (const text of ["", "nonsense", '[1,"a"]', "[01,2]", "[1e99,2]"]) {
      const cursor = Buffer.from(text).toString("base64url");
      await expect(audit.page({ owner: "one", limit: 1, cursor })).rejects.toThrow("cursor is not one");
    }
  });
});
