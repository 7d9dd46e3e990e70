import { Search } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useEffectEvent, useId, useState } from "react";
import { Button } from "./button.tsx";
import { ProblemNote } from "./states.tsx";

/** A label around one native input, select or textarea, which the stylesheet dresses. */
export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p className="hint">{hint}</p>}
    </div>
  );
}

export interface FormProps {
  /** The write that it leads to, from `useAction(..., { inline: true })`. */
  action: { isPending: boolean; error: unknown };
  /** Gets each named control's text, trimmed. An empty one is undefined. */
  onSubmit(values: Record<string, string | undefined>): void;
  submit: string;
  danger?: boolean;
  onCancel?(): void;
  children?: ReactNode;
}

export function Form({ action, onSubmit, submit, danger, onCancel, children }: FormProps) {
  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget)];
    onSubmit(Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim() || undefined])));
  }
  return (
    <form className="stack" onSubmit={send}>
      {children}
      <ProblemNote error={action.error} />
      <div className="actions">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant={danger ? "danger" : "primary"} busy={action.isPending}>
          {submit}
        </Button>
      </div>
    </form>
  );
}

const TYPING_PAUSE_MS = 200;

/** Tells of its text once typing pauses. The / key leads to it. */
export function SearchBox({ label, value, onChange }: { label: string; value: string; onChange(text: string): void }) {
  const [typed, setTyped] = useState<string>();
  const tell = useEffectEvent(onChange);
  useEffect(() => {
    if (typed === value) setTyped(undefined);
    if (typed === undefined || typed === value) return;
    const timer = setTimeout(() => tell(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, value]);
  return (
    <div className="search-box">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? value}
        onChange={({ target }) => setTyped(target.value)}
      />
    </div>
  );
}

/** One of a few choices, all in view. */
export function Segmented<T extends string>(props: {
  label: string;
  value: T;
  options: readonly { value: T; label: ReactNode }[];
  onChange(value: T): void;
}) {
  const group = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={props.label}>
      {props.options.map(({ value, label }) => (
        <label key={value}>
          <input type="radio" name={group} checked={value === props.value} onChange={() => props.onChange(value)} />
          {label}
        </label>
      ))}
    </div>
  );
}
