import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { format } from "node:util";
import pino from "pino";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";

const LARGEST_LOG = 5 * 1024 * 1024;

const LEVELS = ["debug", "info", "warn", "error"] as const;

// An error's other fields can hold the request that failed, headers and all. An outage or a lost link has no place in the code.
const serializers = {
  err: (error: Error) => (error instanceof Failure ? error.message : (error?.stack ?? String(error))),
};

/** A file that is set aside, in place of the one before, whenever it has grown large. */
function boundedFile(file: string): pino.DestinationStream {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  let size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return {
    write(line) {
      try {
        if (size > LARGEST_LOG) {
          size = 0;
          renameSync(file, `${file}.earlier`);
        }
        appendFileSync(file, line, { mode: 0o600 });
        size += Buffer.byteLength(line);
      } catch {
        // A full disk, or a folder that has been removed, must neither fail whoever is logging nor pile lines up in memory.
      }
    },
  };
}

export function daemonLog(file: string): pino.Logger {
  return pino({ base: null, serializers }, boundedFile(file));
}

/** One JSON object a line on standard error. The file keeps the warnings and errors, which a terminal is also shown. */
export function serverLog(file: string, wanted: string | undefined): pino.Logger {
  const typed = wanted?.trim().toLowerCase() || (process.stderr.isTTY ? "warn" : "info");
  const level = LEVELS.find((each) => each === typed);
  if (!level)
    throw usageFailure(`PURSER_LOG_LEVEL is "${printable(typed)}".`, `Set it to one of ${LEVELS.join(", ")}.`);
  const streams = pino.multistream([
    { level, stream: process.stderr.on("error", () => {}) },
    { level: "warn", stream: boundedFile(file) },
  ]);
  const log = pino(
    {
      ...{ base: null, serializers, timestamp: pino.stdTimeFunctions.isoTime },
      level: level === "error" ? "warn" : level,
      formatters: { level: (label) => ({ level: label }) },
    },
    streams,
  );
  // The workflow engine and its database client print to the console, which would break the lines.
  console.error = (...parts) => log.warn(format(...parts.map((part) => part?.message ?? part)));
  console.log = (...parts) => log.debug(format(...parts));
  return log;
}
