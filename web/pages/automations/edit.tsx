import { Lock, Save } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { problemOf, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Button,
  classes,
  Empty,
  Loaded,
  Notice,
  Page,
  ProblemNote,
  pathTo,
  Segmented,
  Status,
  useGo,
  usePathParam,
  useSearchParam,
} from "../../ui/index.ts";
import { useDraft } from "./draft.ts";
import { DryRun } from "./dry-run.tsx";
import Editor, { type EditorHandle } from "./editor.tsx";
import { BLANK, EXAMPLES } from "./examples.ts";
import { Graph } from "./graph.tsx";
import type { Summary } from "./terms.tsx";
import "./automations.css";

const TYPING_PAUSE_MS = 300;

const PANES = [
  { value: "graph", label: "Graph" },
  { value: "try", label: "Dry run" },
] as const;

export default function Edit() {
  const name = usePathParam("name");
  const [version] = useSearchParam("version");
  const { isAdmin } = useViewer();
  const read = useApi("get /automations/{name}", { name, version: version || undefined }, { enabled: name !== "" });
  if (!isAdmin) {
    return (
      <Page title="Automations">
        <Empty icon={Lock} title="Only an admin writes automations">
          They act as the team's service account.
        </Empty>
      </Page>
    );
  }
  if (name === "") return <Workbench key="" name="" saved={BLANK} latest={0} />;
  // What is being edited starts from the version that is there now, and not from one that was read earlier.
  if (read.data && read.isFetchedAfterMount)
    return <Workbench key={name} name={name} saved={read.data.source} latest={read.data.latest} />;
  return (
    <Page title={`Edit ${name}`}>
      <Loaded query={{ ...read, data: undefined } as typeof read}>{() => null}</Loaded>
    </Page>
  );
}

/** The server's word on the text, once typing has paused. `automation` is from the last text that was valid. */
function useCheck(source: string) {
  const [settled, setSettled] = useState(source);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(source), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [source]);
  const { data, error } = useApi("post /automations/check", { source: settled });
  const [automation, setAutomation] = useState<Summary>();
  if (data && data !== automation) setAutomation(data);
  const isCurrent = settled === source;
  return { automation, isValid: isCurrent && Boolean(data) && !error, problem: error ? problemOf(error) : undefined };
}

function Workbench({ name, saved, latest }: { name: string; saved: string; latest: number }) {
  const go = useGo();
  const editor = useRef<EditorHandle>(null);
  const draft = useDraft(name, { source: saved, replaces: latest });
  const { source } = draft;
  const { automation, isValid, problem } = useCheck(source);
  const [pane, setPane] = useState<(typeof PANES)[number]["value"]>("graph");
  const save = useAction("post /automations", {
    inline: true,
    done: ({ name, version, isNew }) => (isNew ? `Saved ${name} as version ${version}.` : "Nothing had changed."),
    onDone(saved) {
      draft.forget();
      go(pathTo`/automations/${saved.name}`);
    },
  });
  const isAnother = name !== "" && automation !== undefined && automation.name !== name;
  const submit = (version: number) => save.isPending || save.mutate({ source, replaces: { name, version } });
  const refusal = save.error && save.variables.source === source ? problemOf(save.error) : undefined;

  return (
    <Page
      title={name ? `Edit ${name}` : "New automation"}
      width="full"
      crumbs={[
        { label: "Automations", to: "/automations" },
        ...(name ? [{ label: name, to: pathTo`/automations/${name}` }] : []),
      ]}
      badge={
        <span role="status">
          <Status tone={isValid ? "good" : problem ? "bad" : "neutral"}>
            {isValid ? "Valid" : problem ? "Not valid" : "Checking"}
          </Status>
        </span>
      }
      actions={
        <Button variant="primary" icon={Save} busy={save.isPending} onClick={() => submit(draft.replaces)}>
          {isAnother ? "Save as a new one" : "Save"}
        </Button>
      }
    >
      {draft.wasRestored && (
        <Notice
          title="This is your unsaved draft."
          action={
            <Button
              small
              onClick={() => {
                editor.current?.replace(saved);
                draft.restart();
              }}
            >
              Discard it
            </Button>
          }
        />
      )}
      {refusal?.code === "saved-meanwhile" && name !== "" && !isAnother ? (
        <Notice
          tone="bad"
          title={refusal.message}
          action={
            <Button small onClick={() => submit(latest)}>
              Save over it
            </Button>
          }
        >
          <a href={`${pathTo`/automations/${name}`}?tab=source`} target="_blank" rel="noopener">
            Read it in a new tab
          </a>
          . Every version is kept.
        </Notice>
      ) : (
        refusal && <ProblemNote error={save.error} />
      )}
      <div className="workbench">
        <div className="stack">
          <div className={classes("toolbar", name !== "" && "minor")}>
            {name === "" && (
              <select
                aria-label="Start from an example"
                value=""
                onChange={({ target }) => editor.current?.replace(EXAMPLES.get(target.value) ?? BLANK)}
              >
                <option value="" disabled>
                  Start from an example…
                </option>
                {[...EXAMPLES.keys()].map((example) => (
                  <option key={example}>{example}</option>
                ))}
              </select>
            )}
            <p className="hint minor push">
              <kbd>Ctrl</kbd> <kbd>Space</kbd> completes · <kbd>Esc</kbd> <kbd>Tab</kbd> leaves
            </p>
          </div>
          <Editor
            ref={editor}
            label="The automation's YAML"
            initial={source}
            problem={problem}
            onChange={draft.change}
            onSave={() => submit(draft.replaces)}
          />
          {problem && (
            <div className="workbench-problem">
              <Notice
                tone="bad"
                title={problem.message.replace(/^The automation, line/, "Line")}
                action={
                  problem.line && (
                    <Button small onClick={() => editor.current?.goTo(problem.line ?? 1)}>
                      Go to it
                    </Button>
                  )
                }
              >
                {problem.fix}
              </Notice>
            </div>
          )}
        </div>
        <div className="stack">
          <div className="toolbar">
            <Segmented label="Show" value={pane} options={PANES} onChange={(next: typeof pane) => setPane(next)} />
            {problem && automation && pane === "graph" && <p className="hint">As it was when it was last valid.</p>}
          </div>
          {automation && pane === "graph" && (
            <Graph automation={automation} onPick={(line) => editor.current?.goTo(line)} />
          )}
          {automation && pane === "try" && <DryRun automation={automation} source={source} />}
        </div>
      </div>
    </Page>
  );
}
