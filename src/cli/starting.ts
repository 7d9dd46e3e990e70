import { fstatSync } from "node:fs";
import { isatty } from "node:tty";
import { usageFailure } from "../platform/failure.ts";
import type { SessionView } from "../server/api/session-routes.ts";
import { onTerminal, terminalSize } from "./attachment.ts";
import { describeGrant } from "./describe.ts";
import { DETACH_HINT } from "./detach-keys.ts";
import { note } from "./output.ts";
import { chosen } from "./remote/choice.ts";

// What run, resume and shell have in common.

export function requireDetachForJson({ json, detach }: { json?: boolean; detach?: boolean }): void {
  if (json && !detach) throw usageFailure("--json needs --detach.", "Without it, the output is the command's own.");
}

export function streamsFor(detach = false) {
  return {
    // A detached session always has a terminal, for whoever attaches later.
    terminal: detach || onTerminal() ? terminalSize() : undefined,
    separateErrors: !detach && !sameDestination(),
  };
}

/** Where both go to one place, the command gets one stream for both, so that their order is kept. */
function sameDestination(): boolean {
  if (isatty(1) && isatty(2)) return true;
  const [output, errors] = [fstatSync(1), fstatSync(2)];
  return output.dev === errors.dev && output.ino === errors.ino;
}

export function announceStart({ session, notes }: { session: SessionView; notes: string[] }, canDetach: boolean): void {
  const identity = session.identity === "app" ? " · as the App" : "";
  const place = chosen.server ? ` on ${new URL(chosen.server).host}` : "";
  note(
    `session ${session.name}${place}: ${describeGrant(session.grant)}${identity}${canDetach ? ` (${DETACH_HINT})` : ""}`,
  );
  notes.forEach(note);
}
