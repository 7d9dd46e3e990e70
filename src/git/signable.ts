import { Failure } from "../platform/failure.ts";
import { OBJECT_ID } from "./object-id.ts";

const PERSON = "([^<>\\n]*) <([^<>\\n]*)> \\d+ [+-]\\d{4}";

// The whole header is matched, so nothing in it can be read as a second committer. A merge of a signed tag quotes that
// tag in indented lines.
const COMMIT = new RegExp(
  `^tree (${OBJECT_ID})\\n(?:parent ${OBJECT_ID}\\n)*author ${PERSON}\\ncommitter ${PERSON}\\n(?:encoding [\\w.-]+\\n)?(?:mergetag .*\\n(?: .*\\n)*)*\\n(.*)`,
);
const TAG = new RegExp(`^object (${OBJECT_ID})\\ntype (?:commit|tag|tree|blob)\\ntag (\\S+)\\ntagger ${PERSON}\\n\\n`);

export interface Signable {
  kind: "commit" | "tag";
  /** For the audit. */
  description: string;
  /** The committer or the tagger: whoever the signature would speak for. */
  signer: { name: string; email: string };
}

/** Reads what git hands its signing program. Anything but a commit or a tag is refused. */
export function readSignable(payload: Buffer): Signable {
  const text = payload.includes(0) ? "" : payload.toString();
  const [, tree, , , name = "", email = "", subject] = COMMIT.exec(text) ?? [];
  if (tree) return { kind: "commit", description: `commit of tree ${tree}: ${subject}`, signer: { name, email } };
  const [, object, tag, tagger = "", address = ""] = TAG.exec(text) ?? [];
  if (object) return { kind: "tag", description: `tag ${tag} on ${object}`, signer: { name: tagger, email: address } };
  throw new Failure({
    code: "not-signable",
    message: "Only git commits and tags are signed with the user's key.",
    fix: "Ask the user to sign anything else outside the session.",
  });
}

/** Git drops these from both ends of a name or an address. */
const trimmed = (text = "") => text.replace(/^[\s.,:;<>"\\']+|[\s.,:;<>"\\']+$/g, "");

export function isSamePerson(signer: Signable["signer"], user: { name?: string; email?: string }): boolean {
  const sameAddress = trimmed(signer.email).toLowerCase() === trimmed(user.email).toLowerCase();
  return trimmed(user.email) !== "" && sameAddress && trimmed(signer.name) === trimmed(user.name);
}
