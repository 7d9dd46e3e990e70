import { spawn } from "node:child_process";
import { Failure } from "../../platform/failure.ts";
import { readFrames, writeFrame } from "../../platform/frames.ts";
import type { RunSettings } from "../../policy/settings.ts";
import type { Ending } from "../../sessions/live-session.ts";
import type { Listeners, Running } from "../../stacks/hands.ts";
import { unlocated } from "../../workspace/checkout.ts";
import { api, daemonLost, insideSession, openAttachment, place } from "../client.ts";
import { chosen } from "../remote/choice.ts";

/** In a session, there. Otherwise in a new one, which starts from the empty repository at `cwd` and has only `grant`. */
export async function startScript(script: string, cwd: string, grant: RunSettings, on: Listeners): Promise<Running> {
  const env = unlocated(place().env) as Record<string, string>;
  if (insideSession) {
    const child = spawn("sh", ["-c", script], { cwd, env });
    child.stdout.on("data", on.output);
    child.stderr.on("data", on.errors);
    child.stdin.on("error", () => {});
    const exitCode = new Promise<number>((resolve, reject) =>
      child.on("error", reject).on("close", (code) => resolve(code ?? 1)),
    );
    return { answer: (line) => child.stdin.write(`${line}\n`), exitCode };
  }
  if (chosen.server) {
    throw new Failure({
      code: "not-on-a-server",
      message: "A restack fetches and pushes through a session that shares your checkout, and a server has none.",
      fix: "Run the command inside a session, as in purser run -- purser stack restack, or add --server none.",
    });
  }
  const request = { cwd, env, command: ["sh", "-c", script], settings: grant, separateErrors: true };
  const { socket } = await openAttachment({ name: (await api("post /sessions", request)).session.name, role: "first" });
  const exit = Promise.withResolvers<number>();
  socket.on("error", () => {}).on("close", () => exit.reject(daemonLost()));
  readFrames(socket, (kind, payload) => {
    if (kind === "output") on.output(payload);
    if (kind === "error-output") on.errors(payload);
    if (kind === "end") exit.resolve((JSON.parse(payload.toString()) as Ending).exitCode);
  });
  return {
    answer: (line) => writeFrame(socket, "input", `${line}\n`),
    exitCode: exit.promise.finally(() => socket.destroy()),
  };
}
