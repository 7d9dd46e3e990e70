import { CircleStop, GitBranch, Trash2, Workflow } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { problemOf, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Button,
  ConfirmButton,
  commandLine,
  costOf,
  Dialog,
  Form,
  Link,
  Loaded,
  Loading,
  Notice,
  Page,
  pathTo,
  reveal,
  Tabs,
  Time,
  useActing,
  useGo,
  usePathParam,
  useSearchParam,
} from "../../ui/index.ts";
import { ChangeIcon, pathToChange } from "../changes/parts.tsx";
import { Cost } from "./cost.tsx";
import { Details } from "./details.tsx";
import { Family } from "./family.tsx";
import { lengthOf, type Session, SessionStatus } from "./parts.tsx";
import { Requests, useRefusals } from "./requests.tsx";
import { TranscriptView } from "./transcript.tsx";
import "./sessions.css";

const Terminal = lazy(() => import("./terminal.tsx"));
const Diff = lazy(() => import("./diff.tsx"));

const CRUMBS = [{ label: "Sessions", to: "/sessions" }];

/** One that has ended can still be resumed from elsewhere. */
const ENDED_LIVE_MS = 10_000;

export default function SessionPage() {
  const name = (useActing().asService ? "service/" : "") + usePathParam("name");
  const query = useApi(
    "get /sessions/{name}",
    { name },
    { live: (data) => data?.state === "running" || ENDED_LIVE_MS },
  );
  // What was on the screen when it went is all that is left of it, so it stays there.
  const isGone = query.error !== null && problemOf(query.error).code === "no-such-session";
  if (query.data) return <SessionView key={query.data.id} session={query.data} isGone={isGone} />;
  return (
    <Page title={name} crumbs={CRUMBS}>
      {isGone && name.startsWith("run-") ? (
        <>
          <Notice tone="warn" title="Its run has cleared this session away.">
            An agent's transcript stays for as long as the run does.
          </Notice>
          <TranscriptView session={{ name, state: "ended", endedAt: null }} />
        </>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function SessionView({ session: last, isGone }: { session: Session; isGone: boolean }) {
  const session = isGone ? { ...last, state: "ended" as const } : last;
  const { name, driven, family } = session;
  const [asked] = useSearchParam("tab");
  const refusals = useRefusals(session);
  const parts = [
    { tab: "", label: driven ? "Transcript" : "Terminal" },
    { tab: "diff", label: "Diff" },
    { tab: "requests", label: "Requests", count: refusals },
    ...(family.length > 1
      ? [
          {
            tab: "children",
            label: "Children",
            count: family.filter(({ parent }) => parent === name).length || undefined,
          },
        ]
      : []),
    { tab: "cost", label: "Cost" },
    ...(session.runsCommand ? [{ tab: "terminal", label: "Terminal" }] : []),
  ];
  const tab = parts.find((part) => part.tab === asked)?.tab ?? "";
  const tabs = parts.map((part) => ({
    ...part,
    to: pathTo`/sessions/${name}` + (part.tab && `?tab=${part.tab}`),
    current: part.tab === tab,
  }));
  const isRunning = session.state === "running";
  return (
    <Page
      title={reveal(session.title ?? name)}
      crumbs={session.parent ? [...CRUMBS, { label: session.parent, to: pathTo`/sessions/${session.parent}` }] : CRUMBS}
      badge={<SessionStatus session={isGone ? { state: "removed" } : session} />}
      description={<Summary session={session} />}
      actions={!isGone && (isRunning ? <Stop session={session} /> : <Remove session={session} />)}
      tabs={<Tabs label="Parts of the session" tabs={tabs} />}
    >
      {isGone && (
        <Notice title="This session has been removed.">
          One that changed nothing goes when it ends. Its audit stays.
        </Notice>
      )}
      <Suspense fallback={<Loading />}>
        {(tab === "terminal" || (tab === "" && !driven)) && (
          <>
            <Terminal session={session} />
            <Details session={session} />
          </>
        )}
        {tab === "diff" && <Diff session={session} />}
        {tab === "children" && <Family session={session} />}
        {tab === "cost" && <Cost session={session} />}
        {(tab === "requests" || (tab === "" && driven)) && (
          <div className="with-aside">
            {tab === "requests" ? <Requests session={session} /> : <TranscriptView session={session} />}
            <Details session={session} />
          </div>
        )}
      </Suspense>
    </Page>
  );
}

function Summary({ session }: { session: Session }) {
  const { name, title, grant, run, branches, spending, startedAt } = session;
  return (
    <div className="meta">
      {title && <span>{name}</span>}
      {grant.workbench && <span>{grant.workbench.path}</span>}
      <span>
        Started <Time at={startedAt} />, {session.state === "running" ? "running" : "ran"} for {lengthOf(session)}
      </span>
      {spending && <span>{costOf(spending)}</span>}
      {run && (
        <Link to={pathTo`/runs/${run.id}`}>
          <Workflow /> {reveal(run.title)}
        </Link>
      )}
      {branches.map(({ key, branch, change }) =>
        change ? (
          <Link key={key} to={pathToChange(change)}>
            <ChangeIcon change={change} /> {change.name}
          </Link>
        ) : (
          <span key={key}>
            <GitBranch /> pushed {reveal(branch)}
          </span>
        ),
      )}
    </div>
  );
}

function Stop({ session: { name, family } }: { session: Session }) {
  const stop = useAction("post /sessions/{name}/stop", { done: `Stopped ${name}.` });
  const hasChildren = family.some((member) => member.parent === name && member.state === "running");
  return (
    <ConfirmButton
      icon={CircleStop}
      busy={stop.isPending}
      question={`Stop ${name}?`}
      consequence={`Its access ends at once${hasChildren ? ", and so do its children" : ""}. Its work is kept.`}
      confirm="Stop it"
      onConfirm={() => stop.mutate({ name })}
    >
      Stop
    </ConfirmButton>
  );
}

/** Force is offered only once the daemon has said what it would lose. */
function Remove({ session: { name } }: { session: Session }) {
  const { serverUrl } = useViewer();
  const go = useGo();
  const [asking, setAsking] = useState(false);
  const remove = useAction("delete /sessions/{name}", {
    inline: true,
    done: `Removed ${name}.`,
    onDone: () => go("/sessions"),
  });
  const problem = remove.error && problemOf(remove.error);
  const unsaved = problem?.code === "work-unsaved" ? problem.message : undefined;
  const close = () => {
    setAsking(false);
    remove.reset();
  };
  return (
    <>
      <Button icon={Trash2} onClick={() => setAsking(true)}>
        Remove
      </Button>
      {asking && (
        <Dialog title={`Remove ${name}?`} onClose={close}>
          <Form
            key={String(Boolean(unsaved))}
            danger
            action={{ isPending: remove.isPending, error: unsaved ? null : remove.error }}
            submit={unsaved ? "Throw the work away" : "Remove it"}
            onCancel={close}
            onSubmit={({ force }) => remove.mutate({ name, force })}
          >
            {unsaved ? (
              <>
                <Notice tone="warn">
                  <span className="as-typed">{unsaved}</span>
                </Notice>
                <p>
                  To keep it, run <code>{commandLine(["apply", name], serverUrl)}</code> in a checkout first.
                </p>
                <label className="row">
                  <input type="checkbox" name="force" value="true" required /> I do not need this work
                </label>
              </>
            ) : (
              <p className="quiet">Its workspace, log and transcript are deleted. Its audit stays.</p>
            )}
          </Form>
        </Dialog>
      )}
    </>
  );
}
