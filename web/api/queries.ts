import { keepPreviousData, QueryCache, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { toast, toastProblem } from "../ui/toasts.tsx";
import { call, type Input, isPassing, type Operation, type Output, problemOf } from "./client.ts";
import { onServer } from "./page.ts";
import { onceApproved } from "./seeking.ts";

const LIVE_MS = 2000;

export const isSignedOut = (error: unknown) => problemOf(error).code === "no-key";

function signedOut(): void {
  if (onServer) location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
  else void queries.invalidateQueries({ queryKey: ["get /viewer"] }, { cancelRefetch: false });
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, { queryKey }) => isSignedOut(error) && (onServer || queryKey[0] !== "get /viewer") && signedOut(),
  }),
  defaultOptions: {
    // The daemon may be on this machine, so the browser's idea of being offline says nothing.
    queries: { networkMode: "always", retry: (tries, error) => tries < 1 && isPassing(error) },
    mutations: { networkMode: "always" },
  },
});

export interface ReadOptions<T> {
  /** Asks again while the tab is in view: every 2 s, or after this many ms. Any of several servers can answer. */
  live?: boolean | number | ((data: T | undefined) => boolean | number);
  enabled?: boolean;
  /** Goes on showing the last answer while that for a new input loads, as a filtered list should. */
  keep?: boolean;
  asService?: boolean;
}

export function useApi<O extends Operation>(
  operation: O,
  input: Input<O>,
  { live = false, enabled, keep, asService }: ReadOptions<Output<O>> = {},
) {
  return useQuery<Output<O>>({
    queryKey: [operation, input, asService ?? false],
    queryFn: ({ signal }) => call(operation, input, { signal, asService }),
    enabled,
    ...(keep && { placeholderData: keepPreviousData as never }),
    refetchInterval({ state }) {
      const pace = typeof live === "function" ? live(state.data) : live;
      return pace === true ? LIVE_MS : pace;
    },
  });
}

export interface ActionOptions<T> {
  /** Said in a toast once it has worked. */
  done?: string | ((result: T) => string);
  onDone?(result: T): unknown;
  /** The caller shows `error` itself, as a form should. Otherwise a toast does. */
  inline?: boolean;
  asService?: boolean;
}

/** A write. If it takes an approval, that is shown and the write repeated. Afterwards all on the page is read again. */
export function useAction<O extends Operation>(
  operation: O,
  { done, onDone, inline, asService }: ActionOptions<Output<O>> = {},
) {
  return useMutation({
    mutationFn: (input: Input<O>) => onceApproved(() => call(operation, input, { asService }), asService),
    async onSuccess(result) {
      if (done) toast(typeof done === "string" ? done : done(result));
      await onDone?.(result);
    },
    onError: (error) => (isSignedOut(error) ? signedOut() : inline || toastProblem(problemOf(error))),
    onSettled: () => void queries.invalidateQueries(),
  });
}
