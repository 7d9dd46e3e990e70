import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { classes } from "./classes.ts";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad" | "merged";

export function Badge({
  tone = "neutral",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span className={`badge tone-${tone}`}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

/** A dot and a word. `live` is for what is under way. */
export function Status({ tone = "neutral", live, children }: { tone?: Tone; live?: boolean; children: ReactNode }) {
  return <span className={classes("status", `tone-${tone}`, live && "live")}>{children}</span>;
}

/** An icon on a tinted square, at the head of a row. */
export function Emblem({ tone = "neutral", icon: Icon }: { tone?: Tone; icon: LucideIcon }) {
  return (
    <span className={`emblem tone-${tone}`}>
      <Icon />
    </span>
  );
}

export function Avatar({ name }: { name: string }) {
  return (
    <span className="avatar" aria-hidden>
      {[...name][0]}
    </span>
  );
}
