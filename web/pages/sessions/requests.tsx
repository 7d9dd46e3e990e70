import { Ban, Check, ChevronRight, Hand, ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useApi, useViewer } from "../../api/index.ts";
import { usePages } from "../../api/paged.ts";
import {
  Badge,
  Card,
  Command,
  Empty,
  Loaded,
  More,
  plural,
  reveal,
  SearchBox,
  Segmented,
  Status,
  useSearchParam,
} from "../../ui/index.ts";
import type { Session } from "./parts.tsx";
import { isRoutine, type Request, remedyFor, type Streak, slotsOf, streaksOf } from "./timeline.ts";

const LIVE_MS = 3000;
const PAGE = 200;
const SLOTS = 72;

const SHOWN = [
  { value: "", label: "All" },
  { value: "refused", label: "Refused" },
] as const;

const DECISIONS = {
  allow: { word: "Allowed", tone: "good", icon: Check },
  ask: { word: "Needed approval", tone: "warn", icon: Hand },
  refuse: { word: "Refused", tone: "bad", icon: Ban },
} as const;

const paceOf = ({ state }: Session) => state === "running" && LIVE_MS;

/** For the tab: how many were not allowed, as far as one page goes. */
export function useRefusals(session: Session): ReactNode {
  const input = { name: session.name, refusedOnly: "true", limit: 99 };
  const { data } = useApi("get /sessions/{name}/requests", input, { live: paceOf(session) });
  if (!data?.items.length) return undefined;
  return (
    <span className="tone-bad toned">
      {data.items.length}
      {data.next && "+"}
      <span className="minor"> refused</span>
    </span>
  );
}

export function Requests({ session }: { session: Session }) {
  const { serverUrl } = useViewer();
  const [shown, setShown] = useSearchParam<"" | "refused">("only");
  const [search, setSearch] = useSearchParam("search");
  const input = {
    name: session.name,
    refusedOnly: String(shown === "refused"),
    search: search || undefined,
    limit: PAGE,
  };
  const requests = usePages("get /sessions/{name}/requests", input, { live: paceOf(session) });
  return (
    <div className="stack">
      <div className="toolbar">
        <SearchBox label="Search requests" value={search} onChange={setSearch} />
        <Segmented label="Decision" value={shown} options={SHOWN} onChange={setShown} />
      </div>
      <Loaded query={requests}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              icon={ShieldCheck}
              title={search ? "No request matches" : shown ? "Nothing was refused" : "No requests"}
            >
              Everything that leaves the sandbox is decided by Purser, and listed here.
            </Empty>
          ) : (
            <>
              <Chart requests={all} isPart={requests.hasNextPage} />
              <Card flush>
                <ol className="timeline" aria-label="Requests, newest first">
                  {streaksOf(all).map((streak, at, streaks) => (
                    <Row
                      key={streak.at(-1)?.id}
                      streak={streak}
                      remedy={
                        streak[0].flag === streaks[at - 1]?.[0].flag
                          ? undefined
                          : remedyFor(streak[0], session, serverUrl)
                      }
                    />
                  ))}
                </ol>
              </Card>
            </>
          )
        }
      </Loaded>
      <More pages={requests} />
    </div>
  );
}

function Clock({ at }: { at: string | undefined }) {
  const date = new Date(at ?? 0);
  return (
    <time className="hint figures" dateTime={at} title={date.toLocaleString()}>
      {date.toLocaleTimeString(undefined, { hour12: false })}
    </time>
  );
}

function Chart({ requests, isPart }: { requests: Request[]; isPart: boolean }) {
  const slots = slotsOf(requests, SLOTS);
  const most = Math.max(...slots.map(({ allow, ask, refuse }) => allow + ask + refuse));
  const decided = Map.groupBy(requests, ({ decision }) => decision);
  const order = ["allow", "ask", "refuse"] as const;
  return (
    <Card className="activity">
      <div className="toolbar">
        {order.map(
          (decision) =>
            decided.has(decision) && (
              <Status key={decision} tone={DECISIONS[decision].tone}>
                {decided.get(decision)?.length} {DECISIONS[decision].word.toLowerCase()}
              </Status>
            ),
        )}
        {isPart && <span className="hint push">of the latest {requests.length}</span>}
      </div>
      <div className="activity-bars" aria-hidden>
        {slots.map((slot, at) => (
          <div key={at}>
            {order.map(
              (decision) =>
                slot[decision] > 0 && (
                  <span
                    key={decision}
                    className={`tone-${DECISIONS[decision].tone}`}
                    style={{ height: `${(100 * slot[decision]) / most}%` }}
                  />
                ),
            )}
          </div>
        ))}
      </div>
      <div className="activity-axis">
        <Clock at={requests.at(-1)?.time} />
        <Clock at={requests[0]?.time} />
      </div>
    </Card>
  );
}

function Row({ streak, remedy }: { streak: Streak; remedy: string | undefined }) {
  const [first] = streak;
  if (isRoutine(first) && streak.length > 1) return <Routine streak={streak} />;
  const { decision, action, target, reason, actor, time } = first;
  const { word, tone, icon: Icon } = DECISIONS[decision];
  return (
    <li className={`moment tone-${tone} ${isRoutine(first) ? "routine" : decision}`}>
      <Clock at={time} />
      <Icon className="toned" aria-label={word} />
      <div>
        <div>
          <strong>{action}</strong> <code>{reveal(target)}</code>{" "}
          {streak.length > 1 && <Badge tone={tone}>{plural(streak.length, "time")}</Badge>}
        </div>
        {!isRoutine(first) && (
          <div className="hint">
            {reveal(reason).replace(/\b([0-9a-f]{10})[0-9a-f]{30,54}\b/g, "$1")}
            {actor && decision === "allow" && `, as ${reveal(actor)}`}
          </div>
        )}
        {remedy && <Command>{remedy}</Command>}
      </div>
    </li>
  );
}

function Routine({ streak }: { streak: Streak }) {
  const [open, setOpen] = useState(false);
  const places = new Set(streak.map(({ target }) => target.split(/[/ ]/, 1)[0]));
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="moment routine" data-row>
          <Clock at={streak[0].time} />
          <ChevronRight className="twist" />
          <span className="truncate">
            {plural(streak.length, "allowed request")} to {reveal([...places].join(", "))}
          </span>
        </summary>
        {open &&
          streak.map(({ id, time, action, target }) => (
            <div key={id} className="moment routine folded">
              <Clock at={time} />
              <span />
              <div>
                <strong>{action}</strong> <code>{reveal(target)}</code>
              </div>
            </div>
          ))}
      </details>
    </li>
  );
}
