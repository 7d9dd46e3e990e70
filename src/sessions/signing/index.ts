import { auditEntry, refusalEntry } from "../../broker/audit-entries.ts";
import { isSamePerson, readSignable, type Signable } from "../../git/signable.ts";
import { Failure } from "../../platform/failure.ts";
import { Turns } from "../../platform/turns.ts";
import type { Access } from "../access.ts";
import type { LiveSession } from "../live-session.ts";
import { signOnHost } from "./signer.ts";

/** One at a time for each session, so that it cannot bury the user in prompts. */
const turns = new Turns();

/** Signs a commit or tag that a session made, with a key that stays outside it. The audit is committed first. */
export function signForSession({ access, host }: LiveSession, payload: Buffer): Promise<string> {
  return turns.take(access.session.id, async () => {
    const { session, source, control } = access;
    const { signable, signing } = permitted(access, payload);
    await access.audit.flush();
    await control.audit([
      auditEntry(session, "sign", signable.description, {
        decision: "allow",
        reason: `with the user's ${signing.format} key`,
      }),
    ]);
    const person = `${signable.signer.name} <${signable.signer.email}>`;
    return signOnHost({ signing, person, env: host.env, root: source.root, scratch: access.dataFolder }, payload);
  });
}

function permitted(access: Access, payload: Buffer) {
  const { signing, identity } = access.source;
  let signable: Signable | undefined;
  try {
    if (access.keeper.ended || !access.grant.signs || !signing) {
      throw new Failure({
        code: "signing-not-granted",
        message: "This session does not sign for the user.",
        fix: "Commit with --no-gpg-sign.",
      });
    }
    signable = readSignable(payload);
    if (isSamePerson(signable.signer, identity)) return { signable, signing };
    throw new Failure({
      code: "not-the-users",
      message: `The user's key signs only what is committed or tagged as ${identity.name} <${identity.email}>.`,
      fix: "Leave user.name and user.email as they were, or use --no-gpg-sign.",
    });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    access.audit.add(
      refusalEntry(access.session, "sign", signable?.description ?? `${payload.length} bytes`, error.problem),
    );
    access.refused(error.problem);
    throw error;
  }
}
