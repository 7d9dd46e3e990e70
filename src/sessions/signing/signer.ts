import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { finish } from "../../git/run.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import type { Signing } from "../../workspace/signing.ts";

/** Long enough to type a passphrase or touch a key. */
const PATIENCE_MS = 120_000;

export interface Signer {
  signing: Signing;
  /** `Name <address>`, by which GnuPG finds a key when none is named. */
  person: string;
  /** The user's environment, which leads to their agent. */
  env: Environment;
  /** The checkout, from which a key's relative path starts. */
  root: string;
  /** A private folder on the host. */
  scratch: string;
}

/** Signs with the user's own program, on the host, as their git would. */
export async function signOnHost(signer: Signer, payload: Buffer): Promise<string> {
  const { format, program, key } = signer.signing;
  if (format !== "ssh") return run(signer, program, ["--status-fd=2", "-bsau", key ?? signer.person], payload);

  const folder = await mkdtemp(join(signer.scratch, "signing-"));
  try {
    const file = join(folder, "payload");
    await writeFile(file, payload);
    // With any other namespace, the signature could pass for one on something else.
    await run(signer, program, ["-Y", "sign", "-n", "git", "-f", await sshKeyFile(signer, folder), file]);
    return await readFile(`${file}.sig`, "utf8");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function sshKeyFile(signer: Signer, folder: string): Promise<string> {
  const { key, keyCommand } = signer.signing;
  const named = key ?? (keyCommand && (await run(signer, "/bin/sh", ["-c", keyCommand])).split("\n")[0]);
  if (!named) throw failed("user.signingkey is not set");
  if (!/^(key::|ssh-)/.test(named)) return resolve(signer.root, named.replace(/^~(?=\/)/, signer.env.HOME ?? "~"));
  await writeFile(join(folder, "key.pub"), named.replace(/^key::/, ""));
  return join(folder, "key.pub");
}

async function run({ env, scratch }: Signer, program: string, args: string[], input?: Buffer): Promise<string> {
  // The user's terminal is showing the session, so a passphrase must not be asked for there.
  const child = spawn(program, args, { cwd: scratch, env: { ...env, GPG_TTY: undefined } });
  // The exit has this as one line, in which GnuPG's status lines can no longer be told from its complaint.
  let said = "";
  child.stderr.on("data", (chunk) => {
    said = (said + chunk).slice(-4096);
  });
  const exit = await finish(child, { input, signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error: unknown) => {
    throw failed(messageOf(error));
  });
  if (exit.ok) return exit.stdout.toString();
  const complaint = said.split(/\r?\n/).findLast((line) => line !== "" && !line.startsWith("[GNUPG:]"));
  throw failed(complaint ?? `${program} failed`);
}

function failed(cause: string): Failure {
  return new Failure({
    code: "signing-failed",
    message: `The user's key did not sign: ${cause.replace(/\.$/, "")}.`,
    fix: "Ask the user to unlock it outside the session, with ssh-add or by signing something, then try again.",
  });
}
