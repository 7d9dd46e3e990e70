/** Makes text from a forge, a model or a session safe to show on one line of a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1)}…`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** The first few names and how many more there are. */
export function listed(names: string[], limit = 5): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : "";
  return names.slice(0, limit).map(printable).join(", ") + more;
}

export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** In units of 1024, to two or three figures. */
export function spellSize(bytes: number): string {
  const units = ["KB", "MB", "GB", "TB"];
  const unit = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= 1024 ** (index + 1)),
  );
  const amount = bytes / 1024 ** (unit + 1);
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${units[unit]}`;
}

export const SAVE_AS_UTF8 = "Save it as UTF-8. In Windows PowerShell, > writes UTF-16: use Set-Content -Encoding utf8.";
