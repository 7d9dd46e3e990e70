import type { Notice } from "../sessions/console.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Services } from "./api/context.ts";

/** Tells the desktop of each new approval, and keeps every session's terminal told of what it and its children await. */
export function announceApprovals({ accounts, broker, hosts, log }: Services): void {
  async function refresh(owner: string, family: string): Promise<void> {
    const [members, pending] = await Promise.all([
      accounts.store.sessions.where({ owner, family }),
      broker.approvals.pending(owner),
    ]);
    const notices = await Promise.all(
      pending
        .filter((approval) => approval.family === family)
        .map(
          async ({ id, summary, session }): Promise<Notice> => ({
            id,
            summary,
            session,
            link: await broker.linkTo(id),
          }),
        ),
    );
    const isWithin = (asker: SessionRecord | undefined, id: string): boolean =>
      asker !== undefined &&
      (asker.id === id ||
        isWithin(
          members.find((each) => each.id === asker.parent),
          id,
        ));
    const askerOf = ({ session }: Notice) => members.find(({ name }) => name === session);
    const telling = members
      .filter(({ state }) => state === "running")
      .map((member) => {
        const own = notices.filter((notice) => isWithin(askerOf(notice), member.id));
        return hosts.tell(member, (host) => host.announce(member.id, own));
      });
    await Promise.all(telling);
  }

  async function notify(id: string, text: string): Promise<void> {
    const [session] = await accounts.store.sessions.where({ id });
    if (session) await hosts.tell(session, (host) => host.notify(id, text));
  }

  const complain = (err: unknown) => log.error({ err }, "an approval was not announced");
  // One at a time, so that an older list never replaces a newer.
  let latest = Promise.resolve();
  const changed = (owner: string, family: string) => {
    latest = latest.then(() => refresh(owner, family)).catch(complain);
  };
  broker.approvals.on("decided", (owner, { family }) => changed(owner, family));
  broker.approvals.on("asked", ({ owner, session }, { id, family, summary }) => {
    changed(owner, family);
    if (session) notify(session.id, `${session.name}: ${summary}. To answer: purser approve ${id}`).catch(complain);
  });
}
