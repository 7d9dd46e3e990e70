import type { Reproduction } from "../../review/finding.ts";
import type { Runner } from "../../review/tools.ts";
import { despiteCuts, type Scene } from "./scene.ts";

export type Execute = (scene: Scene, command: Pick<Reproduction, "command" | "files">) => Promise<Reproduction>;

/** An agent's commands take turns, and none outlives its step. */
export async function withRunner<T>(scene: Scene, execute: Execute, use: (run: Runner) => Promise<T>): Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  const over = new AbortController();
  const signal = AbortSignal.any([scene.step.signal, over.signal]);
  const run: Runner = ({ command, files }) => {
    const written = files && Object.fromEntries(files.map(({ path, content }) => [path, content]));
    const running = last.then(() => {
      signal.throwIfAborted();
      const beside = { ...scene, awaited: true, step: { ...scene.step, signal } };
      return despiteCuts(beside, () => execute(beside, { command, files: written }));
    });
    last = running.catch(() => {});
    return running;
  };
  try {
    return await use(run);
  } finally {
    over.abort();
    await last;
  }
}
