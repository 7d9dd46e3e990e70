// Requests and replies are read leniently, and with no schema: every one of them passes here, in mid-stream.

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const fields = (value: unknown): Fields => (isFields(value) ? value : {});

/** Some servers take one item where a list is meant. */
export const items = (value: unknown): Fields[] => (Array.isArray(value) ? value : [value]).filter(isFields);

export const text = (value: unknown): string => (typeof value === "string" ? value : "");

/** Some servers write or take a number as text. `Number` alone throws on an object that has its own `toString`. */
export const numberOf = (value: unknown): number => (typeof value === "object" && value ? Number.NaN : Number(value));

export const count = (value: unknown): number =>
  typeof value === "number" && value > 0 ? Math.min(Math.ceil(value), 2 ** 32) : 0;

/** The words of a message's content, which is a string or a list of parts. */
export const textOf = (content: unknown): string =>
  text(content) ||
  items(content)
    .map((part) => text(part.text))
    .filter(Boolean)
    .join("\n");

/** Agents put their own reminders first, and what the person typed last. */
export const lastTextOf = (content: unknown): string =>
  text(content) || text(items(content).findLast((part) => part.text)?.text);

export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
