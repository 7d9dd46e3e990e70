import { Cpu, GitBranch, Package, Plug, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { type Output, useAction, useViewer } from "../../api/index.ts";
import { Badge, ConfirmButton, Emblem, ExternalLink, Status, Time, useActing } from "../../ui/index.ts";
import { DialogButton, Item, Items } from "./frame.tsx";
import { SignInForm } from "./sign-in.tsx";

type Listing = Output<"get /connections">;

type Connection = Listing["connections"][number];

const ICONS = { forge: GitBranch, router: Cpu, connector: Plug, registry: Package };

/** Those that are signed in to come first. */
export function ConnectionList({
  label,
  connections,
  empty,
}: {
  label: string;
  connections: Connection[];
  empty?: ReactNode;
}) {
  const sorted = connections.toSorted((a, b) => Math.sign(b.signIns.length) - Math.sign(a.signIns.length));
  return (
    <Items label={label} empty={empty}>
      {sorted.flatMap((connection) =>
        connection.signIns.length === 0
          ? [<Row key={connection.id} connection={connection} />]
          : connection.signIns.map((signIn) => <Row key={signIn.name} connection={connection} signIn={signIn} />),
      )}
    </Items>
  );
}

function Row({ connection, signIn }: { connection: Connection; signIn?: Connection["signIns"][number] }) {
  const { role, kind, url, hosts, asksUser } = connection;
  const { asService } = useActing();
  const name = signIn?.name ?? connection.id;
  const signOut = useAction("post /sign-out", { asService, done: `Signed out of ${name}.` });
  const how = signIn && (signIn.subscription ? "a subscription" : signIn.throughApp ? "an application" : "a token");
  const about = signIn ? (
    <>
      {signIn.login ? `As ${signIn.login}, with` : "With"} {how}
      {signIn.until && (
        <>
          , which ends <Time at={signIn.until} />
        </>
      )}
    </>
  ) : (
    hosts.join(", ") || "Not signed in"
  );
  return (
    <Item
      lead={<Emblem icon={ICONS[role]} tone={signIn ? (signIn.problem ? "bad" : "accent") : "neutral"} />}
      name={
        <>
          <ExternalLink href={url} plain>
            {name}
          </ExternalLink>
          {kind && <Badge>{kind}</Badge>}
        </>
      }
      about={about}
      problem={signIn?.problem?.message}
    >
      {signIn && !signIn.problem && (
        <span className="hint minor">
          <Status tone="good">Connected</Status>
        </span>
      )}
      <DialogButton
        small
        title={`Sign in to ${name}`}
        label={
          <>
            {signIn && !signIn.problem ? "Replace" : "Sign in"}
            <span className="unseen"> {name}</span>
          </>
        }
      >
        {(close) => <SignInForm known={{ id: name, asksUser }} onClose={close} />}
      </DialogButton>
      {signIn && (
        <ConfirmButton
          small
          question={`Sign out of ${name}?`}
          consequence="Purser forgets the credential, and running sessions lose the use of it at once."
          confirm="Sign out"
          onConfirm={() => signOut.mutate({ name })}
        >
          Sign out<span className="unseen"> of {name}</span>
        </ConfirmButton>
      )}
    </Item>
  );
}

/** A host is the whole team's, so only an admin adds one. */
export function AddHost({ what, kinds }: { what: "forge" | "router"; kinds: Listing["kinds"] }) {
  if (!useViewer().isAdmin) return null;
  const offered = kinds.filter(({ role }) => role === what);
  const title = `Add ${offered.length === 1 ? offered[0]?.title : `a ${what}`}`;
  return (
    <DialogButton icon={Plus} label={title} title={title}>
      {(close) => <SignInForm kinds={offered} onClose={close} />}
    </DialogButton>
  );
}
