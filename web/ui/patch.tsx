import { ChevronRight } from "lucide-react";
import { memo, useState } from "react";
import { reveal } from "../../src/platform/reveal.ts";
import { Badge } from "./badge.tsx";
import { Button } from "./button.tsx";
import { plural } from "./format.ts";
import { type PatchFile, type PatchLine, piecesOf } from "./patch-reading.ts";
import "./patch.css";

/** Files are open until this many lines are in view, and a long one grows by as many. */
const LINES_AT_ONCE = 1500;
const FILES_AT_ONCE = 200;
const LONGEST_LINE = 2000;

const MARKS = { added: "+", removed: "−", context: "", marked: "›", heading: "" };

export function Tally({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="tally">
      <span className="tone-good toned">+{added}</span> <span className="tone-bad toned">−{removed}</span>
    </span>
  );
}

function Line({ line }: { line: PatchLine }) {
  const { kind, text, oldLine, newLine } = line;
  const Text = ({ added: "ins", removed: "del", context: "span", marked: "span", heading: "span" } as const)[kind];
  const pieces = piecesOf({ ...line, text: text.slice(0, LONGEST_LINE) });
  return (
    <div className={`patch-line ${kind}`}>
      <span aria-hidden>{oldLine}</span>
      <span aria-hidden>{newLine}</span>
      <span aria-hidden>{MARKS[kind]}</span>
      <Text>
        {pieces.map(({ text, changed }, at) => (changed ? <mark key={at}>{reveal(text)}</mark> : reveal(text)))}
        {text.length > LONGEST_LINE && (
          <Badge tone="warn">{plural(text.length - LONGEST_LINE, "more character")}</Badge>
        )}
      </Text>
    </div>
  );
}

export function PatchLines({ lines }: { lines: PatchLine[] }) {
  return (
    <div className="patch-lines">
      {lines.map((line, at) => (
        <Line key={at} line={line} />
      ))}
    </div>
  );
}

const File = memo(function File({ file, startsOpen }: { file: PatchFile; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const left = file.lines.length - shown;
  return (
    <details
      className="card flush patch-file"
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary data-row>
        <ChevronRight className="twist" />
        <code>{reveal(file.path)}</code>
        {file.remarks.map((remark) => (
          <Badge key={remark}>{reveal(remark)}</Badge>
        ))}
        <Tally {...file} />
      </summary>
      {open && <PatchLines lines={file.lines.slice(0, shown)} />}
      {open && left > 0 && (
        <div className="more">
          <Button variant="quiet" onClick={() => setShown(shown + LINES_AT_ONCE)}>
            Show more of the {plural(left, "line")} left
          </Button>
        </div>
      )}
    </details>
  );
});

export function Patch({ files }: { files: PatchFile[] }) {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  let room = LINES_AT_ONCE;
  return (
    <div className="stack">
      {files.slice(0, shown).map((file) => {
        const fits = file.lines.length <= room;
        if (fits) room -= file.lines.length;
        return <File key={`${file.path} ${file.remarks[0]}`} file={file} startsOpen={fits} />;
      })}
      {files.length > shown && (
        <div className="more">
          <Button variant="quiet" onClick={() => setShown(shown + FILES_AT_ONCE)}>
            Show more of the {plural(files.length - shown, "file")} left
          </Button>
        </div>
      )}
    </div>
  );
}
