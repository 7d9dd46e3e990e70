import { useQuery } from "@tanstack/react-query";
import { FileDiff, GitBranch, GitCommitHorizontal, RotateCw } from "lucide-react";
import { stream, useApi, useViewer } from "../../api/index.ts";
import { Button, Card, Command, commandLine, Empty, Loaded, Notice, plural, reveal } from "../../ui/index.ts";
import { Patch, Tally } from "../../ui/patch.tsx";
import { readPatch } from "../../ui/patch-reading.ts";
import type { Session } from "./parts.tsx";

const MOST_CHARACTERS = 4_000_000;
const MOST_NOTES = 100;

/** Each look runs git in a sandbox. */
const LIVE_MS = 15_000;

async function readDiff(name: string, signal: AbortSignal) {
  const reader = (await stream("get /sessions/{name}/diff", { name }, { signal }))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let text = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    text += piece.value;
    if (text.length <= MOST_CHARACTERS) continue;
    await reader.cancel();
    return { ...readPatch(text.slice(0, text.lastIndexOf("\ndiff --git ") + 1)), isCut: true };
  }
  return { ...readPatch(text), isCut: false };
}

export default function Diff({ session: { name, id, state, isOwn } }: { session: Session }) {
  const { serverUrl } = useViewer();
  const live = state === "running" && LIVE_MS;
  const diff = useQuery({
    queryKey: ["diff", id, state],
    queryFn: ({ signal }) => readDiff(name, signal),
    // Each look at a colleague's work is written in their audit.
    refetchInterval: isOwn && live,
  });
  const work = useApi("get /sessions/{name}/standing", { name }, { live: (data) => live && (data?.work ? live : true) })
    .data?.work;
  const again = (
    <Button small icon={RotateCw} busy={diff.isFetching} onClick={() => diff.refetch()}>
      Look again
    </Button>
  );
  return (
    <Loaded query={diff}>
      {({ files, notes, isCut }) =>
        files.length + notes.length === 0 && !isCut && !work?.unsaved ? (
          <Empty icon={FileDiff} title={live ? "Nothing has changed yet" : "Nothing changed"} action={live && again}>
            Commits and edits in the session's workspace are shown here, whether or not they were pushed.
          </Empty>
        ) : (
          <>
            {work?.unsaved && (
              <Notice tone="warn" title="Some of this exists nowhere else.">
                {reveal(work.lines.join("; "))}
                <div className="remedy">
                  <Command>{commandLine(["apply", name], serverUrl)}</Command>
                </div>
              </Notice>
            )}
            {notes.length > 0 && <History notes={notes} />}
            <div className="toolbar">
              <strong>{plural(files.length, "file")} changed</strong>
              <Tally
                added={files.reduce((sum, { added }) => sum + added, 0)}
                removed={files.reduce((sum, { removed }) => sum + removed, 0)}
              />
              {live && <span className="push">{again}</span>}
            </div>
            {isCut && (
              <Notice tone="warn" title="There is more than a page can show.">
                <code>{commandLine(["diff", name], serverUrl)}</code> prints it all.
              </Notice>
            )}
            <Patch files={files} />
          </>
        )
      }
    </Loaded>
  );
}

/** Branches, tags and stashes, each with its new commits indented under it. */
function History({ notes }: { notes: string[] }) {
  return (
    <Card flush>
      <ul className="history" aria-label="Branches and commits">
        {notes.slice(0, MOST_NOTES).map((note, at) => {
          const [, commit, subject = note] = /^ {2}([0-9a-f]+) (.*)/.exec(note) ?? [];
          return (
            <li key={at} className={commit ? "commit" : undefined}>
              {commit ? <GitCommitHorizontal /> : <GitBranch />}
              <span className="truncate">{reveal(subject.replace(/^branch /, ""))}</span>
              {commit && <code className="hint push">{commit}</code>}
            </li>
          );
        })}
        {notes.length > MOST_NOTES && <li className="commit quiet">and {notes.length - MOST_NOTES} more</li>}
      </ul>
    </Card>
  );
}
