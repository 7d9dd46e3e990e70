import { expect, test } from "vitest";
import { z } from "zod";
import { RepositoryApi } from "./api.ts";

const idsUpTo = (length: number) => Array.from({ length }, (_, index) => index);

/** Lists `ids` two to a page. `before` may change them as a page is asked for, or give it another status. */
async function list(ids: number[], headersFor, before = (_page: number): unknown => undefined) {
  let trips = 0;
  const client = async ({ url }) => {
    const [page, trip] = [Number(new URL(url).searchParams.get("page")), trips + 1];
    const status = before(page) === 429 ? 429 : 200;
    const body = Buffer.from(JSON.stringify(ids.slice(2 * page - 2, 2 * page).map((id) => ({ id }))));
    const headers = headersFor(ids.length, Math.ceil(ids.length / 2), page);
    await new Promise(setImmediate);
    trips = Math.max(trips, trip);
    return { status, headers, body };
  };
  const api = new RepositoryApi(client, { url: "https://forge.test", headers: {}, page: { parameter: "n", size: 2 } });
  const found = await api.list("acme/app", "things", z.object({ id: z.number() }));
  return { ids: found.map(({ id }) => id), trips };
}

const linked = (_total, last, page) => ({
  link: page < last ? `<?n=2&page=${page + 1}>; rel="next", <?n=2&page=${last}>; rel="last"` : "",
});
const gitlab = (total, last) => ({ "x-total": `${total}`, "x-total-pages": `${last}` });
const gitea = (total, last, page) => ({ "x-total-count": `${total}`, ...linked(total, last, page) });

test.each([
  ["GitLab's totals", gitlab, 2],
  ["Gitea's total and links", gitea, 2],
  ["links alone", linked, 10],
])("the round trips for ten pages with %s", async (_what, headers, trips) => {
  expect(await list(idsUpTo(20), headers)).toEqual({ ids: idsUpTo(20), trips });
});

test("a list that grows while it is read is whole", async () => {
  const ids = idsUpTo(8);
  expect((await list(ids, gitlab, (page) => page === 3 && ids.length === 8 && ids.push(8))).ids).toEqual(idsUpTo(9));
});

test("promise 6: a list that shrinks, or has a page refused, is never taken for whole", async () => {
  const ids = idsUpTo(8);
  await expect(list(ids, gitlab, (page) => page === 3 && ids.shift())).rejects.toThrow("shrank");
  await expect(list(idsUpTo(8), gitlab, (page) => page === 3 && 429)).rejects.toThrow("limiting requests");
});

test("a poll goes on through pages that are smaller than it asked for, and fails on a list without end", async () => {
  const pagesWith = (headers) => {
    const client = async () => ({ status: 200, headers, body: Buffer.from("[1, 2]") });
    const style = { url: "https://forge.test", headers: {}, page: { parameter: "limit", size: 50 } };
    return Array.fromAsync(new RepositoryApi(client, style).pages("acme/app", "things", {}));
  };
  expect(await pagesWith({ "x-total-count": "6" })).toHaveLength(3);
  await expect(pagesWith({ link: '<?page=2>; rel="next"' })).rejects.toThrow("more than 1000 pages");
});
