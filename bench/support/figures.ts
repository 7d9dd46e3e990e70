import { setTimeout } from "node:timers/promises";
import { TestRunner } from "vitest";

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * Lets the contenders take turns, so that a change in the machine's load falls on all of them, and gives each one's
 * median. A contender returns a number or a record of numbers. The first turns only warm up.
 */
export async function inTurns(contenders, { rounds, warmUps = 1, pauseMs = 0 }) {
  const entries = Object.entries(contenders).map(([name, measure]) => ({ name, measure, samples: [] }));
  for (let round = -warmUps; round < rounds; round++) {
    for (const { measure, samples } of round % 2 ? entries.toReversed() : entries) {
      if (pauseMs) await setTimeout(pauseMs);
      const sample = await measure();
      if (round >= 0) samples.push(sample);
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, medians(samples)]));
}

function medians(samples) {
  if (typeof samples[0] === "number") return median(samples);
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]));
}

/** One figure of each contender's record. */
export function pick(results, key: string) {
  return Object.fromEntries(Object.entries(results).map(([name, figures]) => [name, figures[key]]));
}

export function written(value: number, unit: string): string {
  const digits = Math.abs(value) >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 };
  return `${value.toLocaleString("en", digits)} ${unit}`.trim();
}

const verdict = (target: string, met: boolean) => `${target}: ${met ? "met" : "**missed**"}`;

export function addRow(...cells: string[]): void {
  const { meta } = TestRunner.getCurrentTest();
  meta.rows = [...(meta.rows ?? []), cells];
}

/**
 * Reports Purser beside others, by their names. The result is how many times better Purser is than the first of them,
 * and `target` is the least that is aimed for. Of a rate more is better, and of anything else less.
 */
export function compare(measure: string, unit: string, { purser, ...others }, target?: number): void {
  const [first] = Object.values(others);
  const advantage = unit.endsWith("/s") ? purser / first : first / purser;
  const against = Object.entries(others).map(([name, value]) => `${name} ${written(value, unit)}`);
  const aim = target ? verdict(`${target}x`, advantage >= target) : "";
  addRow(measure, written(purser, unit), against.join(", "), `${advantage.toFixed(2)}x`, aim);
}

/** Reports a figure that stands alone, or should be at most `limit`. */
export function report(measure: string, unit: string, value: number, limit?: number, against = ""): void {
  const aim = limit === undefined ? "" : verdict(`≤ ${written(limit, unit)}`, value <= limit);
  addRow(measure, written(value, unit), against, "", aim);
}
