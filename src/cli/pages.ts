import { usageFailure } from "../platform/failure.ts";
import type { Page } from "../store/paging.ts";

type Ask<Item> = (cursor: string | undefined) => Promise<Page<Item>>;

export async function* pagesOf<Item>(ask: Ask<Item>): AsyncGenerator<Item[]> {
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: Page<Item> = await ask(cursor);
    if (page.items.length > 0) yield page.items;
    cursor = page.next;
  }
}

/** A list's first items, however many pages they take. */
export async function allOf<Item>(ask: Ask<Item>, most = Number.POSITIVE_INFINITY): Promise<Item[]> {
  const all: Item[] = [];
  for await (const items of pagesOf(ask)) if (all.push(...items) >= most) break;
  return all.slice(0, most);
}

/** What `--last` says. */
export function howMany(last: string | undefined): number | undefined {
  if (last === undefined) return undefined;
  if (/^[1-9]\d*$/.test(last) && Number(last) <= 10_000) return Number(last);
  throw usageFailure("--last takes a number from 1 to 10000.", "For everything, use --json without it.");
}
