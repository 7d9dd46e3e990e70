import { ArrowDown, ArrowUp, X } from "lucide-react";
import { type FormEvent, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { problemOf, useAction } from "../../api/index.ts";
import { Button, Loading, Notice, plural, Status } from "../../ui/index.ts";
import { EntryView } from "./entry.tsx";
import type { Session } from "./parts.tsx";
import { type Transcribed, useTranscript } from "./use-transcript.ts";

const ENTRIES_AT_ONCE = 300;

/** This close to the end counts as being there. */
const NEAR_PX = 24;

export function TranscriptView({ session }: { session: Transcribed & Partial<Pick<Session, "isOwn" | "run">> }) {
  const { entries, busy, error } = useTranscript(session);
  const [shown, setShown] = useState(ENTRIES_AT_ONCE);
  const hidden = Math.max(0, entries.length - shown);
  const isWorking = busy && session.state === "running";
  return (
    <div className="card flush conversation">
      <Following>
        {hidden > 0 && (
          <Button variant="quiet" small onClick={() => setShown(shown + ENTRIES_AT_ONCE)}>
            Show earlier ({plural(hidden, "entry", "entries")})
          </Button>
        )}
        {entries.length === 0 && !error && <Loading />}
        {entries.slice(hidden).map((entry) => (
          <EntryView key={entry.id} entry={entry} />
        ))}
        {error !== undefined ? (
          <Notice tone="warn" title={problemOf(error).message}>
            {problemOf(error).code !== "no-such-session" && "The transcript carries on here once it can be read."}
          </Notice>
        ) : (
          isWorking && (
            <span className="quiet working">
              <Status tone="accent" live>
                Working
              </Status>
            </span>
          )
        )}
      </Following>
      {session.isOwn && !session.run && <Composer session={session} isWorking={isWorking} />}
    </div>
  );
}

/** Keeps the end in view as it grows, until the reader scrolls away or opens something. */
function Following({ children }: { children: ReactNode }) {
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  const [isAway, setIsAway] = useState(false);
  const toEnd = () => scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  const isAtEnd = ({ scrollHeight, scrollTop, clientHeight }: Element) =>
    scrollHeight - scrollTop - clientHeight < NEAR_PX;

  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const growth = new ResizeObserver(() => {
      if (follows.current) toEnd();
      follows.current = isAtEnd(element);
      setIsAway(!follows.current);
    });
    growth.observe(element.firstElementChild);
    return () => growth.disconnect();
  }, []);

  return (
    <div className="following">
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
        tabIndex={0}
        onScroll={({ currentTarget }) => {
          if (isAtEnd(currentTarget)) follows.current = true;
          else if (currentTarget.scrollTop < lastTop.current) follows.current = false;
          lastTop.current = currentTarget.scrollTop;
          setIsAway(!follows.current);
        }}
        onClickCapture={({ target }) => {
          if ((target as Element).closest("summary, button")) follows.current = false;
        }}
      >
        <div className="entries">{children}</div>
      </div>
      {isAway && (
        <Button small icon={ArrowDown} onClick={toEnd}>
          Latest
        </Button>
      )}
    </div>
  );
}

function Composer({ session: { name, state }, isWorking }: { session: Transcribed; isWorking: boolean }) {
  const [text, setText] = useState("");
  const prompt = useAction("post /sessions/{name}/prompt");
  const cancel = useAction("post /sessions/{name}/cancel");
  function send(event: FormEvent | KeyboardEvent) {
    event.preventDefault();
    if (!text.trim() || prompt.isPending) return;
    // Resuming a session takes a while, and what is typed meanwhile has not been sent.
    const onSuccess = () => setText((now) => (now.startsWith(text) ? now.slice(text.length).trimStart() : now));
    prompt.mutate({ name, prompt: text, detach: true }, { onSuccess });
  }
  const hint =
    state !== "running" ? "Resume it with a prompt" : isWorking ? "Queue the next prompt" : "Send a further prompt";
  return (
    <form className="composer" onSubmit={send}>
      <textarea
        aria-label="Prompt"
        placeholder={hint}
        rows={1}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && send(event)}
      />
      {isWorking && (
        <Button icon={X} label="Cancel the turn" busy={cancel.isPending} onClick={() => cancel.mutate({ name })} />
      )}
      <Button
        type="submit"
        variant="primary"
        icon={ArrowUp}
        label="Send"
        busy={prompt.isPending}
        disabled={!text.trim()}
      />
    </form>
  );
}
