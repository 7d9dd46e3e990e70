import { CircleAlert, CircleCheck, X } from "lucide-react";
import type { Problem } from "../../src/platform/failure.ts";
import { Button } from "./button.tsx";
import { createSignal } from "./signal.ts";

const SHOWN_MS = 4000;
const MOST_SHOWN = 3;

interface Toast {
  text: string;
  fix?: string;
}

const shown = createSignal<Toast[]>([]);

const dismiss = (gone: Toast) => shown.set(shown.get().filter((each) => each !== gone));

const show = (added: Toast) =>
  shown.set([...shown.get().filter(({ text }) => text !== added.text), added].slice(-MOST_SHOWN));

export function toast(text: string): void {
  const added = { text };
  show(added);
  setTimeout(() => dismiss(added), SHOWN_MS);
}

/** Stays until it is dismissed. */
export function toastProblem({ message, fix }: Problem): void {
  show({ text: message, fix });
}

export function Toasts() {
  return (
    <section className="toasts" aria-label="Notifications" aria-live="polite">
      {shown.useValue().map((each) => (
        <div key={each.text} className={`toast tone-${each.fix === undefined ? "good" : "bad"}`}>
          {each.fix === undefined ? <CircleCheck /> : <CircleAlert />}
          <p>
            {each.text} <span className="quiet">{each.fix}</span>
          </p>
          <Button variant="quiet" small icon={X} label="Dismiss" onClick={() => dismiss(each)} />
        </div>
      ))}
    </section>
  );
}
