import type { Readable } from "node:stream";
import type { Scene } from "./scene.ts";
import { callerOf, discardSession, type SessionSpec, seeThrough, stageSession, withRoom } from "./sessions.ts";

/** A command that has started, on whichever node. */
export interface Running {
  output: Readable;
  errors: Readable;
  kill(): void;
}

export interface Script {
  session: Omit<SessionSpec, "role">;
  command: string[];
  separateErrors: boolean;
  /** Its session stays afterwards, as a `working` one, for `takeWork`. */
  kept?: boolean;
  /** Written before anything runs, by path from the root of the workspace. */
  files?: Record<string, string>;
  /** The command is held up while either output is left unread. */
  read(running: Running): Promise<unknown>;
}

/** Runs one command in a session of its own, which is gone afterwards. Returns how it ended. */
export async function runScript(scene: Scene, { session, command, separateErrors, kept, files, read }: Script) {
  await discardSession(scene, session.name);
  const spec = { ...session, role: kept ? "working" : "running" } as const;
  const { host, record } = await withRoom(scene, spec, undefined, async (host, node) => {
    const request = await stageSession(scene, spec, host, node);
    return host.start(callerOf(scene), { ...request, command, separateErrors, piped: { takesInput: false, files } });
  });
  try {
    const { output, errors } = await host.readPipes(record.id);
    for (const stream of [output, errors]) stream.on("error", () => {});
    const reading = read({ output, errors, kill: () => void host.kill(record.id).catch(() => {}) });
    // The command ends with its reader.
    reading.catch(() => [output, errors].map((stream) => stream.destroy()));
    const { ending } = await seeThrough(scene, host, record);
    await reading;
    return ending;
  } finally {
    if (!kept) await host.remove(record.id, true);
  }
}
