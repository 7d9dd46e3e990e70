import { Failure } from "../platform/failure.ts";

export function stillRunning(name: string): Failure {
  return new Failure({
    code: "session-running",
    message: `${name} is still running.`,
    fix: `purser attach ${name} returns to it, and purser shell ${name} opens a second terminal in it.`,
  });
}
