import { useSyncExternalStore } from "react";
import { shellQuote } from "../../../src/platform/text.ts";
import type { Output } from "../../api/index.ts";
import { duration, Status } from "../../ui/index.ts";

export type Session = Output<"get /sessions/{name}">;

export type Spending = NonNullable<Session["spending"]>;

type Standing = { state: Session["state"] | "removed"; exitCode?: number | null };

/** A shell reports a command that a signal ended as 128 and the signal: hang-up, interrupt, kill and terminate. */
const STOPPED = [129, 130, 137, 143];

export function SessionStatus({ session: { state, exitCode } }: { session: Standing }) {
  if (state === "running")
    return (
      <Status tone="good" live>
        Running
      </Status>
    );
  if (state === "interrupted") return <Status tone="warn">Interrupted</Status>;
  if (state === "removed") return <Status>Removed</Status>;
  if (exitCode && STOPPED.includes(exitCode)) return <Status>Stopped</Status>;
  return exitCode ? <Status tone="bad">Exited {exitCode}</Status> : <Status>Ended</Status>;
}

export function lengthOf({ startedAt, endedAt }: Pick<Session, "startedAt" | "endedAt">): string {
  if (!startedAt) return "";
  return duration(Math.max(1000, (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt)));
}

/** As it could be typed again. */
export const commandOf = ({ command }: Pick<Session, "command">) => command.map(shellQuote).join(" ");

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** A browser has six connections to a server, so a tab that nobody is looking at must hold none. */
export const useInView = () => useSyncExternalStore(onVisibility, () => !document.hidden);
