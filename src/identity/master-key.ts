import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { errnoOf, Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import { printable, shorten } from "../platform/text.ts";

export const MAKE_A_KEY = "Make one with: openssl rand -base64 32";

const SOURCES = ["PURSER_MASTER_KEY", "PURSER_MASTER_KEY_FILE", "PURSER_MASTER_KEY_COMMAND"] as const;

/** Long enough for a person to unlock a password manager. */
const COMMAND_MS = 60_000;

/** The master key that the environment names, and by which variable. Undefined when it names none. */
export function configuredMasterKey(env: Environment): { key: Buffer; source: string } | undefined {
  const [source, other] = SOURCES.filter((name) => env[name]);
  if (!source) return undefined;
  if (other) {
    const message = `${source} and ${other} are both set, and only one can give the master key.`;
    throw new Failure({ code: "master-key-ambiguous", message, fix: "Unset one of them." });
  }
  const value = env[source] ?? "";
  if (source === "PURSER_MASTER_KEY") return { source, key: parseKey(Buffer.from(value), source) };
  return { source, key: source === "PURSER_MASTER_KEY_FILE" ? keyInFile(value) : keyFromCommand(value, env) };
}

export function keyInFile(file: string): Buffer {
  try {
    return parseKey(readFileSync(file), file);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const missing = errnoOf(error) === "ENOENT";
    throw new Failure({
      code: "master-key-missing",
      message: `The key file ${file} ${missing ? "does not exist" : `cannot be read (${errnoOf(error)})`}.`,
      fix: missing
        ? `Check the path. For a new store: ${MAKE_A_KEY.toLowerCase()}`
        : "Check that it is a file of yours.",
    });
  }
}

/** No message repeats the command or its output, since either may hold a secret. */
export function keyFromCommand(command: string, env: Environment): Buffer {
  const { stdout, stderr, status, signal, error } = spawnSync(command, {
    ...{ shell: true, env, timeout: COMMAND_MS, killSignal: "SIGKILL" },
    stdio: ["ignore", "pipe", "pipe"],
  });
  if (status === 0 && !error) return parseKey(stdout, "What the master key's command printed");
  const late = errnoOf(error) === "ETIMEDOUT";
  const how = late
    ? `took over ${COMMAND_MS / 1000} s`
    : `failed (${errnoOf(error) ?? signal ?? `exit code ${status}`})`;
  const said = printable(
    shorten(
      String(stderr ?? "")
        .trim()
        .replace(/\s+/g, " "),
      300,
    ),
  );
  throw new Failure({
    code: "master-key-command-failed",
    message: `The master key's command ${how}${said ? `: ${said}` : "."}`,
    fix: "Run it yourself, as the same user. It must print the key in base64, and exit with 0.",
  });
}

/** Node's own decoder skips what is not base64, and would make some key out of a warning or a JSON object. */
function parseKey(bytes: Buffer, origin: string): Buffer {
  const text = bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8").trim();
  if (/^[\w+/-]{43}=?$/.test(text)) return Buffer.from(text, "base64");
  throw new Failure({ code: "master-key-malformed", message: `${origin} is not 32 bytes in base64.`, fix: MAKE_A_KEY });
}
