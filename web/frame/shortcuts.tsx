import { Fragment, useEffect, useEffectEvent, useRef } from "react";
import { Dialog, useGo } from "../ui/index.ts";
import { usePlaces } from "./places.ts";

export const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

const SEQUENCE_MS = 1500;

function moveAmongRows(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

/** No key approves or changes anything: each only moves about. */
export function useShortcuts(show: (overlay: "palette" | "shortcuts") => void): void {
  const [places, go] = [usePlaces(), useGo()];
  const goingUntil = useRef(0);
  const actionFor = ({ key, timeStamp }: KeyboardEvent): (() => void) | undefined => {
    const place = timeStamp < goingUntil.current && places.find((each) => each.key === key);
    goingUntil.current = key === "g" ? timeStamp + SEQUENCE_MS : 0;
    if (place) return () => go(place.to);
    const search = document.querySelector<HTMLElement>("main input[type=search]");
    return {
      j: () => moveAmongRows(1),
      k: () => moveAmongRows(-1),
      "/": () => (search ? search.focus() : show("palette")),
      "?": () => show("shortcuts"),
    }[key];
  };
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as Element;
    if (event.defaultPrevented || event.altKey || target.closest("dialog")) return;
    const isTyping = target.closest("input:not([type=radio], [type=checkbox]), textarea, select, [contenteditable]");
    const withModifier = event.key === "k" ? () => show("palette") : undefined;
    const action = event.metaKey || event.ctrlKey ? withModifier : !isTyping && actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

export function Keys({ keys }: { keys: string[] }) {
  return (
    <span className="keys">
      {keys.map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>
  );
}

export function ShortcutList({ onClose }: { onClose(): void }) {
  const shortcuts: [string, string[]][] = [
    ["Go to anything", [MODIFIER, "K"]],
    ["Search this page", ["/"]],
    ["Next row", ["J"]],
    ["Previous row", ["K"]],
    ["Open the row", ["Enter"]],
    ...usePlaces().flatMap(({ label, key }): [string, string[]][] => (key ? [[label, ["G", key.toUpperCase()]]] : [])),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {shortcuts.map(([what, keys]) => (
          <Fragment key={what}>
            <dt>{what}</dt>
            <dd className="row">
              <Keys keys={keys} />
            </dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
