const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

/** In its two largest units, such as `3m 20s`. */
export function duration(ms: number): string {
  const first = UNITS.findIndex(([, size]) => ms >= size);
  const [large, small] = first < 0 ? [] : UNITS.slice(first);
  if (!large) return `${Math.max(0, Math.round(ms))}ms`;
  const rest = small ? Math.floor((ms % large[1]) / small[1]) : 0;
  return `${Math.floor(ms / large[1])}${large[0]}${small && rest ? ` ${rest}${small[0]}` : ""}`;
}

/** Such as `5m ago` or `in 2h`. Past a month it is the date. */
export function relativeTime(at: number, now: number): string {
  const apart = Math.abs(now - at);
  if (apart < 60_000) return "just now";
  if (apart > 30 * 86_400_000) return new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const [span] = duration(apart).split(" ");
  return at < now ? `${span} ago` : `in ${span}`;
}

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const compactly = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** What cost something never shows as nothing. */
export const money = (usd: number) => (usd > 0 && usd < 0.005 ? "<$0.01" : dollars.format(usd));

/** Such as `12.4K`. */
export const compact = (count: number) => compactly.format(count);

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
