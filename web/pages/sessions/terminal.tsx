import { Download, Eye, Keyboard, Maximize2 } from "lucide-react";
import { use, useEffect, useRef, useState } from "react";
import { download, problemOf } from "../../api/index.ts";
import { Button, Notice, ProblemNote, reveal, Status, toastProblem } from "../../ui/index.ts";
import { type Session, useInView } from "./parts.tsx";
import { Screen, type ScreenState } from "./screen.ts";

const LINKS = {
  connecting: { word: "Connecting", tone: "neutral" },
  live: { word: "Watching", tone: "good" },
  lost: { word: "Reconnecting", tone: "warn" },
  ended: { word: "Its last output", tone: "neutral" },
} as const;

/** It only watches until it is asked to type, so that a stray key or a narrow window does nothing to the session. */
export default function Terminal({ session: { name, state } }: { session: Session }) {
  use(Screen.ready);
  const element = useRef<HTMLDivElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const [{ link, size, warning }, setState] = useState<ScreenState>({ link: "connecting" });
  const [wantsToType, setWantsToType] = useState(false);
  const [error, setError] = useState<unknown>();
  const inView = useInView();
  const canType = link === "live" && size !== undefined;
  const typing = wantsToType && canType;
  const isRunning = state === "running";

  useEffect(() => {
    if (!element.current) return;
    const made = new Screen(element.current, setState, () => {
      setWantsToType(false);
      toggle.current?.focus();
    });
    setScreen(made);
    return () => made.close();
  }, []);
  useEffect(() => (isRunning && inView ? screen?.follow(name) : undefined), [screen, name, isRunning, inView]);
  useEffect(() => {
    if (isRunning) return setError(undefined);
    const leaving = new AbortController();
    screen?.replay(name, leaving.signal).catch((failure: unknown) => leaving.signal.aborted || setError(failure));
    return () => leaving.abort();
  }, [screen, name, isRunning]);
  useEffect(() => screen?.setTyping(typing), [screen, typing]);

  const save = () =>
    download("get /sessions/{name}/log", { name }, `${name}.log`).catch((failure) => toastProblem(problemOf(failure)));
  return (
    <>
      <ProblemNote error={error} />
      {warning && <Notice tone="warn">{reveal(warning)}</Notice>}
      <div className={typing ? "card flush console typing" : "card flush console"}>
        <div className="toolbar">
          <span role="status">
            <Status tone={typing ? "accent" : LINKS[link].tone} live={link === "live"}>
              {typing ? "Typing" : LINKS[link].word}
            </Status>
          </span>
          {typing && (
            <span className="hint minor">
              <kbd>Ctrl</kbd> <kbd>]</kbd> gives the keyboard back
            </span>
          )}
          <div className="actions push">
            {canType && (
              <>
                <span className="hint figures minor">
                  {size.columns}×{size.rows}
                </span>
                <Button
                  variant="quiet"
                  small
                  icon={Maximize2}
                  label="Resize the session to fit"
                  onClick={() => screen?.fit()}
                />
              </>
            )}
            <Button variant="quiet" small icon={Download} label="Download the log" onClick={save} />
            {canType && (
              <Button ref={toggle} small icon={typing ? Eye : Keyboard} onClick={() => setWantsToType(!typing)}>
                {typing ? "Only watch" : "Type"}
              </Button>
            )}
          </div>
        </div>
        <div className="console-room">
          <div ref={element} />
        </div>
      </div>
    </>
  );
}
