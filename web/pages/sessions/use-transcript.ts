import { useEffect, useRef, useState } from "react";
import type { StoredEvent } from "../../../src/agents/acp/driven.ts";
import { problemOf, stream } from "../../api/index.ts";
import { EMPTY, withEvents } from "./entries.ts";
import { type Session, useInView } from "./parts.tsx";

export type Transcribed = Pick<Session, "name" | "state" | "endedAt">;

const AGAIN_MS = 1500;

async function* eventsOf(name: string, after: number, follow: boolean, signal: AbortSignal) {
  const body = await stream("get /sessions/{name}/events", { name, after, follow: String(follow) }, { signal });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop() ?? "";
    yield lines.map((line): StoredEvent => JSON.parse(line));
  }
}

/** The transcript so far. After a break it carries on from the last event that it has, so none is lost or doubled. */
export function useTranscript({ name, state, endedAt }: Transcribed) {
  const latest = useRef(EMPTY);
  const [transcript, setTranscript] = useState(EMPTY);
  const [error, setError] = useState<unknown>();
  const inView = useInView();

  // A new end means that it was resumed between two looks
  useEffect(() => {
    if (!inView) return;
    const leaving = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    async function read() {
      try {
        for await (const events of eventsOf(name, latest.current.read, state === "running", leaving.signal)) {
          latest.current = withEvents(latest.current, events);
          setTranscript(latest.current);
          setError(undefined);
        }
        setError(undefined);
        if (state !== "running") return;
      } catch (failure) {
        if (leaving.signal.aborted) return;
        setError(failure);
        if (problemOf(failure).code === "no-such-session") return;
      }
      if (!leaving.signal.aborted) timer = setTimeout(read, AGAIN_MS);
    }
    void read();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [name, state, endedAt, inView]);
  return { ...transcript, error };
}
