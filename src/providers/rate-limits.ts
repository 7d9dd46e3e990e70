import type { ForgeReply } from "../roles/provider.ts";

type Reply = Pick<ForgeReply, "status" | "headers" | "body">;

/** GitHub says so with a 403 as often as with a 429, and for its secondary limits sometimes only in words. */
export function isRateLimited({ status, headers, body }: Reply): boolean {
  if (status !== 403) return status === 429;
  return (
    headers["retry-after"] !== undefined ||
    headers["x-ratelimit-remaining"] === "0" ||
    /rate limit/i.test(body.subarray(0, 1000).toString())
  );
}

/** How long the forge asks to be left alone, by its own clock. Undefined if it does not say. */
export function askedToWaitMs(reply: Reply): number | undefined {
  const { headers } = reply;
  const now = Date.parse(String(headers.date)) || Date.now();
  const after = String(headers["retry-after"]);
  // Every reply of GitHub's says when the hourly quota resets, even if another limit was met. GitLab's names have no prefix.
  const resets = ["x-ratelimit", "ratelimit"]
    .filter((name) => headers[`${name}-remaining`] === "0")
    .map((name) => Number(headers[`${name}-reset`]) * 1000 - now);
  const asked = [Number(after) * 1000, Date.parse(after) - now, ...resets].find(Number.isFinite);
  return asked === undefined ? undefined : Math.max(asked, 0);
}

export function whenToTryAgain(reply: Reply): string {
  const seconds = Math.ceil((askedToWaitMs(reply) ?? Number.NaN) / 1000);
  if (!(seconds > 0)) return "Try again in a minute or so.";
  return `Try again in ${seconds < 120 ? `${seconds} s` : `${Math.ceil(seconds / 60)} minutes`}, when the limit resets.`;
}
