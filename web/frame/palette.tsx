import { CirclePlay, type LucideIcon, ShieldCheck, SquareTerminal } from "lucide-react";
import { type KeyboardEvent, useDeferredValue, useId, useState } from "react";
import { useApi } from "../api/index.ts";
import { capitalised, Dialog, pathTo, reveal, useGo } from "../ui/index.ts";
import { usePlaces } from "./places.ts";
import { Keys } from "./shortcuts.tsx";
import { chooseTheme, THEMES } from "./themes.ts";

interface Choice {
  label: string;
  icon: LucideIcon;
  hint?: string;
  key?: string;
  choose(): void;
}

const MOST_FOUND = 6;

/** The server looks through all of them, however many there are. */
function useFound(search: string): Choice[] {
  const go = useGo();
  const enabled = search.length > 1;
  const input = { search, limit: MOST_FOUND };
  const sessions = useApi("get /sessions", input, { enabled, keep: true }).data?.items ?? [];
  const runs = useApi("get /runs", input, { enabled, keep: true }).data?.items ?? [];
  if (!enabled) return [];
  return [
    ...sessions.map(({ name, title }) => ({
      ...{ label: title ?? name, icon: SquareTerminal, hint: title ? `Session ${name}` : "Session" },
      choose: () => go(pathTo`/sessions/${name}`),
    })),
    ...runs.map(({ id, title }) => ({
      ...{ label: title, icon: CirclePlay, hint: `Run ${id}` },
      choose: () => go(pathTo`/runs/${id}`),
    })),
  ];
}

function useChoices(typed: string): Choice[] {
  const go = useGo();
  const approvals = useApi("get /inbox", {}).data?.approvals ?? [];
  const all: Choice[] = [
    ...usePlaces().map((place) => ({ ...place, choose: () => go(place.to) })),
    ...approvals.map(({ summary, id, path }) => ({
      ...{ label: capitalised(reveal(summary)), icon: ShieldCheck, hint: `Approval ${id}` },
      choose: () => go(path),
    })),
    ...THEMES.map((each) => ({ label: `Use the ${each.id} theme`, icon: each.icon, choose: () => chooseTheme(each) })),
  ];
  const words = typed.toLowerCase().split(/\s+/);
  return all.filter(({ label, hint = "" }) => words.every((word) => `${label} ${hint}`.toLowerCase().includes(word)));
}

export function Palette({ onClose }: { onClose(): void }) {
  const [typed, setTyped] = useState("");
  const [wanted, setWanted] = useState(0);
  const list = useId();
  const choices = [...useChoices(typed.trim()), ...useFound(useDeferredValue(typed.trim()))];
  const at = Math.min(wanted, choices.length - 1);
  function choose(choice: Choice | undefined) {
    if (!choice) return;
    onClose();
    choice.choose();
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || choices.length === 0) return;
    event.preventDefault();
    if (step === 0) return choose(choices[at]);
    const next = (at + step + choices.length) % choices.length;
    setWanted(next);
    document.getElementById(`${list}-${next}`)?.scrollIntoView({ block: "nearest" });
  }
  return (
    <Dialog title="Go to" bare className="palette" onClose={onClose}>
      <input
        role="combobox"
        aria-label="Go to"
        aria-expanded={choices.length > 0}
        aria-controls={list}
        aria-activedescendant={at < 0 ? undefined : `${list}-${at}`}
        placeholder="Go to a page, a session or a run…"
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value);
          setWanted(0);
        }}
        onKeyDown={onKeyDown}
      />
      {choices.length === 0 && <p className="quiet">Nothing is called that.</p>}
      <div id={list} role="listbox" aria-label="Results" hidden={choices.length === 0}>
        {choices.map((choice, index) => (
          <button
            type="button"
            role="option"
            key={`${choice.label} ${choice.hint}`}
            id={`${list}-${index}`}
            className="nav-item"
            tabIndex={-1}
            aria-selected={index === at}
            onMouseMove={() => setWanted(index)}
            onClick={() => choose(choice)}
          >
            <choice.icon />
            <span className="truncate">{choice.label}</span>
            {choice.hint && <span className="hint push truncate">{choice.hint}</span>}
            {choice.key && <Keys keys={["G", choice.key.toUpperCase()]} />}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
