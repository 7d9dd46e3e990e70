import { badReport } from "../../agents/tools/reporting.ts";
import { listed } from "../../platform/text.ts";

/** Each after all that it needs, and otherwise as they were given. Refuses a list that has no such order. */
export function inDependencyOrder<Item extends { title: string; needs: string[] }>(items: Item[]): Item[] {
  const titles = items.map(({ title }) => title);
  const twice = titles.filter((title, index) => titles.indexOf(title) < index);
  if (twice.length > 0) throw badReport(`Two issues have the title ${listed(twice)}.`, "Join or rename them.");
  const unknown = items.flatMap(({ needs }) => needs).filter((title) => !titles.includes(title));
  if (unknown.length > 0) throw badReport(`No issue in the list is titled ${listed(unknown)}.`, "Use exact titles.");

  const placed = new Map<string, Item>();
  while (placed.size < items.length) {
    const left = items.filter(({ title }) => !placed.has(title));
    const next = left.find(({ needs }) => needs.every((title) => placed.has(title)));
    if (!next) {
      const stuck = listed(left.map(({ title }) => title));
      throw badReport(`These wait for each other, so none can start: ${stuck}.`, "Slice the work another way.");
    }
    placed.set(next.title, next);
  }
  return [...placed.values()];
}
