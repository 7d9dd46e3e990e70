import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import type { Page } from "../../src/store/paging.ts";
import { call, type Input, type Operation, type Output } from "./client.ts";

type Paged = { [O in Operation]: Output<O> extends Page<unknown> ? O : never }[Operation];

export type Item<O extends Paged> = Output<O> extends Page<infer Each> ? Each : never;

/** A search gives up a page when its time is spent. This many are tried before the reader is asked. */
const MOST_TRIES = 25;

/** A list that grows a page at a time. Its data is every item so far. `live` is in ms. */
export function usePages<O extends Paged>(
  operation: O,
  input: Input<O>,
  { live = false, asService }: { live?: number | false; asService?: boolean } = {},
) {
  return useInfiniteQuery({
    queryKey: [operation, input, asService ?? false, "pages"],
    initialPageParam: undefined as string | undefined,
    async queryFn({ pageParam, signal }) {
      for (let [cursor, tries] = [pageParam, 1]; ; tries++) {
        const page = (await call(operation, { ...input, cursor }, { signal, asService })) as unknown as Page<Item<O>>;
        if (page.items.length > 0 || page.next === null || tries === MOST_TRIES) return page;
        cursor = page.next;
      }
    },
    getNextPageParam: ({ next }) => next ?? undefined,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    refetchInterval: live,
  });
}
