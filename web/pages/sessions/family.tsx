import { CornerDownRight } from "lucide-react";
import { Badge, type Column, costOf, pathTo, reveal, Table } from "../../ui/index.ts";
import { commandOf, lengthOf, type Session, SessionStatus } from "./parts.tsx";

type Member = Session["family"][number] & { depth: number };

/** Each under its parent. One whose parent has been removed stands at the top. */
function inTreeOrder(family: Session["family"]): Member[] {
  const children = Map.groupBy(family, ({ parent }) => parent);
  const below = (parent: string | null, depth: number): Member[] =>
    (children.get(parent) ?? []).flatMap((member) => [{ ...member, depth }, ...below(member.name, depth + 1)]);
  return below(null, 0);
}

export function Family({ session }: { session: Session }) {
  const columns: Column<Member>[] = [
    {
      title: "Session",
      cell: (member) => (
        <span className="row" style={{ paddingLeft: Math.max(0, member.depth - 1) * 24 }}>
          {member.depth > 0 && <CornerDownRight className="quiet" aria-label={`Child of ${member.parent}`} />}
          <span>{member.name}</span>
          {member.id === session.id && <Badge tone="accent">this one</Badge>}
          <code className="hint truncate minor">{reveal(commandOf(member).slice(0, 200))}</code>
        </span>
      ),
    },
    { title: "State", cell: (member) => <SessionStatus session={member} /> },
    { title: "Mode", minor: true, cell: ({ mode }) => <span className="quiet">{mode}</span> },
    { title: "Cost", right: true, minor: true, cell: ({ spending }) => spending && costOf(spending) },
    { title: "Length", right: true, minor: true, cell: (member) => <span className="quiet">{lengthOf(member)}</span> },
  ];
  return (
    <>
      <Table
        label="The session's family"
        columns={columns}
        rows={inTreeOrder(session.family)}
        rowKey={({ id }) => id}
        to={({ name }) => pathTo`/sessions/${name}`}
      />
      <p className="hint">A child reaches no more than its parent, ends with it, and counts towards its cost.</p>
    </>
  );
}
