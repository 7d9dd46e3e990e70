import { autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";
import type { Problem } from "../../../src/platform/failure.ts";
import { call, queries, styleNonce } from "../../api/index.ts";
import { completionFrom } from "./completion.ts";
import "./editor.css";

export interface EditorHandle {
  goTo(line: number): void;
  /** It can be undone, like anything that is typed. */
  replace(text: string): void;
}

interface EditorProps {
  label: string;
  initial: string;
  /** Without it, the text can only be read. */
  onChange?(text: string): void;
  onSave?(): void;
  problem?: Problem;
  ref?: Ref<EditorHandle>;
}

const lineIn = ({ state: { doc } }: EditorView, number: number) => doc.line(Math.min(Math.max(number, 1), doc.lines));

const complete: CompletionSource = async (context) => {
  const schema = await queries.ensureQueryData({
    queryKey: ["completions"],
    queryFn: () => call("get /automation-schema", {}),
  });
  return completionFrom(schema)(context);
};

export default function Editor({ label, initial, onChange, onSave, problem, ref }: EditorProps) {
  const [parent, view] = [useRef<HTMLDivElement>(null), useRef<EditorView>(undefined)];
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const save = useEffectEvent(() => void onSave?.());

  const open = useEffectEvent(() => {
    const editing = [
      ...[history(), highlightActiveLine(), autocompletion({ override: [complete], icons: false })],
      keymap.of([{ key: "Mod-s", run: () => save() ?? true }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
    ];
    return new EditorView({
      parent: parent.current ?? undefined,
      doc: initial,
      extensions: [
        ...[lineNumbers(), highlightSpecialChars(), yaml(), syntaxHighlighting(classHighlighter)],
        EditorView.cspNonce.of(styleNonce),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        onChange ? editing : EditorState.readOnly.of(true),
      ],
    });
  });
  useEffect(() => {
    const opened = open();
    view.current = opened;
    return () => opened.destroy();
  }, [view]);

  const [line, message] = [problem?.line, problem?.message ?? ""];
  useEffect(() => {
    if (!view.current) return;
    const at = line === undefined ? undefined : lineIn(view.current, line);
    const marks = at
      ? [{ from: at.to - at.text.trimStart().length, to: at.to, severity: "error" as const, message }]
      : [];
    view.current.dispatch(setDiagnostics(view.current.state, marks));
  }, [view, line, message]);

  useImperativeHandle(ref, () => ({
    goTo(number) {
      view.current?.dispatch({ selection: { anchor: lineIn(view.current, number).to }, scrollIntoView: true });
      view.current?.focus();
    },
    replace: (insert) => view.current?.dispatch({ changes: { from: 0, to: view.current.state.doc.length, insert } }),
  }));

  return <div ref={parent} className="editor" />;
}
