import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Info, type LucideIcon, RotateCw, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { isPassing, problemOf } from "../api/client.ts";
import { Button } from "./button.tsx";
import { Command } from "./code.tsx";

export function Empty(props: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  /** What to type to make the first one. */
  command?: string;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <props.icon />
      </span>
      <p className="empty-title">{props.title}</p>
      {props.children && <p className="quiet">{props.children}</p>}
      {props.command && <Command>{props.command}</Command>}
      {props.action}
    </div>
  );
}

const NOTICE_ICONS = { accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice(props: {
  tone?: keyof typeof NOTICE_ICONS;
  title?: ReactNode;
  children?: ReactNode;
  action?: ReactNode;
}) {
  const { tone = "accent" } = props;
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div>
        {props.title && <strong>{props.title} </strong>}
        {props.children}
      </div>
      {props.action}
    </div>
  );
}

/** What went wrong, and what to do about it. Nothing, with no error. */
export function ProblemNote({ error }: { error: unknown }) {
  if (!error) return null;
  const { message, fix } = problemOf(error);
  return (
    <Notice tone="bad" title={message}>
      {fix}
    </Notice>
  );
}

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
      <span />
    </div>
  );
}

export function Trouble({ error, retry }: { error: unknown; retry?(): unknown }) {
  const { code, message, fix } = problemOf(error);
  const isMissing = /^(no-such|link-void)/.test(code);
  const again = retry && !isMissing && (
    <Button icon={RotateCw} onClick={() => retry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon={isMissing ? SearchX : CircleAlert} title={message} action={again}>
        {fix}
      </Empty>
    </div>
  );
}

/** Draws a query's answer, or that it is loading, or why it failed. An answer outlasts a lost connection. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children(data: T): ReactNode }) {
  const { data, error, refetch } = query;
  if (error && !(isPassing(error) && data !== undefined)) return <Trouble error={error} retry={refetch} />;
  return data === undefined ? <Loading /> : children(data);
}
