import { isUtf8 } from "node:buffer";
import { Failure } from "../platform/failure.ts";
import { printable, shorten } from "../platform/text.ts";
import { OBJECT_ID } from "./object-id.ts";
import { FLUSH, inBand, lineOf, malformedGit, packet, readSection } from "./pkt-line.ts";
import { isRefName } from "./ref-name.ts";

export interface PushCommand {
  ref: string;
  oldTip: string;
  newTip: string;
}

/** Everything in a push that comes before its pack. */
export interface PushRequest {
  commands: PushCommand[];
  capabilities: string[];
  options: string[];
  /** The offset at which the pack starts. */
  end: number;
}

const COMMAND = new RegExp(`^(${OBJECT_ID}) (${OBJECT_ID}) (.+)$`, "s");
const SHALLOW = new RegExp(`^shallow ${OBJECT_ID}$`);

export function isNullId(id: string): boolean {
  return /^0+$/.test(id);
}

/** Undefined while more bytes are needed. Throws on anything that a server might read differently. */
export function parsePush(bytes: Buffer): PushRequest | undefined {
  const section = readSection(bytes);
  if (!section) return undefined;
  if (!section.payloads.every((payload) => isUtf8(payload))) throw malformedGit("a ref's name is not UTF-8");

  const [first, ...rest] = section.payloads.map(lineOf).filter((line) => !SHALLOW.test(line));
  if (first === undefined) return { commands: [], capabilities: [], options: [], end: section.end };
  if (first.startsWith("push-cert")) {
    const message = "Signed pushes are not carried.";
    throw new Failure({ code: "signed-push", message, fix: "Push with --no-signed. Signed commits are unaffected." });
  }
  const [command = "", offered = "", ...surplus] = first.split("\0");
  if (surplus.length > 0 || !/^[ -~]*$/.test(offered)) throw malformedGit("its capabilities are malformed");
  const commands = [command, ...rest].map(parseCommand);
  if (new Set(commands.map(({ ref }) => ref)).size < commands.length) throw malformedGit("a ref is named twice");

  const capabilities = offered.split(" ").filter(Boolean);
  // git takes `push-options=anything` for the capability too.
  if (!offered.includes("push-options")) return { commands, capabilities, options: [], end: section.end };
  const options = readSection(bytes, section.end);
  return options && { commands, capabilities, options: options.payloads.map(lineOf), end: options.end };
}

function parseCommand(line: string): PushCommand {
  const [, oldTip, newTip, ref] = COMMAND.exec(line) ?? [];
  if (!oldTip || !newTip || !ref || oldTip.length !== newTip.length) throw malformedGit("a command is malformed");
  if (!isRefName(ref)) throw malformedGit("a ref's name is not valid");
  return { ref, oldTip, newTip };
}

/** A server's answer that turns down every ref, which git prints beside each. `notes` appear as `remote:` lines. */
export function rejection(push: PushRequest, reasons: string[], notes: string[]): Buffer {
  const lines = push.commands.map(({ ref }, index) => `ng ${ref} ${shorten(printable(reasons[index] ?? ""), 900)}\n`);
  const report = Buffer.concat([packet("unpack ok\n"), ...lines.map(packet), FLUSH]);
  if (!push.capabilities.includes("side-band-64k")) return report;
  const progress = Buffer.from(notes.map((note) => `${printable(note)}\n`).join(""));
  return Buffer.concat([inBand(2, progress), inBand(1, report), FLUSH]);
}

/** The refs that the server's report says it changed. */
export function acceptedRefs(push: PushRequest, reply: Buffer): string[] {
  const outer = readSection(reply)?.payloads ?? [];
  const banded = push.capabilities.some((name) => name.startsWith("side-band"));
  const report = banded
    ? readSection(Buffer.concat(outer.filter((payload) => payload[0] === 1).map((payload) => payload.subarray(1))))
    : { payloads: outer };
  return (report?.payloads ?? []).map(lineOf).flatMap((line) => (line.startsWith("ok ") ? [line.slice(3)] : []));
}
