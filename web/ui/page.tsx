import { useLocation } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode, useEffect, useId } from "react";
import { classes } from "./classes.ts";
import { Link } from "./link.tsx";

export interface PageProps {
  title: string;
  /** The pages above this one. */
  crumbs?: { label: string; to: string }[];
  /** Beside the title, such as a state. */
  badge?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  tabs?: ReactNode;
  /** `narrow` suits forms and reading. `full` takes all the width and height, for a terminal or a graph. */
  width?: "narrow" | "full";
  children: ReactNode;
}

export function Page({ title, crumbs = [], badge, description, actions, tabs, width, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Purser`;
  }, [title]);
  return (
    <div className={classes("page", width)}>
      <header className="page-head">
        {crumbs.length > 0 && (
          <nav aria-label="Breadcrumbs" className="crumbs">
            {crumbs.map(({ label, to }) => (
              <Fragment key={to}>
                <Link to={to}>{label}</Link>
                <ChevronRight />
              </Fragment>
            ))}
          </nav>
        )}
        <div className="page-title">
          <h1>{title}</h1>
          {badge}
          {actions && <div className="actions">{actions}</div>}
        </div>
        {description && <div className="page-description">{description}</div>}
        {tabs}
      </header>
      <div className="page-body">{children}</div>
    </div>
  );
}

export function Section(props: {
  title: string;
  count?: number;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <section className="section" aria-labelledby={id}>
      <div className="section-head">
        <div>
          <h2 id={id}>
            {props.title}
            {props.count !== undefined && <span className="count">{props.count}</span>}
          </h2>
          {props.description && <p className="quiet">{props.description}</p>}
        </div>
        {props.actions && <div className="actions">{props.actions}</div>}
      </div>
      {props.children}
    </section>
  );
}

/** `flush` has no padding, for rows that reach its edges. */
export function Card({ flush, className, children }: { flush?: boolean; className?: string; children: ReactNode }) {
  return <div className={classes("card", flush && "flush", className)}>{children}</div>;
}

/** Links to the parts of a page. Without `current`, it is the one whose `to` is the address. */
export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: { to: string; label: string; count?: ReactNode; current?: boolean }[];
}) {
  const { pathname } = useLocation();
  return (
    <nav aria-label={label} className="tabs">
      {tabs.map(({ to, label, count, current = to === pathname }) => (
        <Link key={to} to={to} aria-current={current ? "page" : undefined}>
          {label}
          {count !== undefined && <span className="count">{count}</span>}
        </Link>
      ))}
    </nav>
  );
}

/** Names and values. Those with no value are left out. */
export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** A row of figures. */
export function Stats({ stats }: { stats: { label: string; value: ReactNode; hint?: ReactNode }[] }) {
  return (
    <dl className="stats">
      {stats.map(({ label, value, hint }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
          {hint && <dd className="hint">{hint}</dd>}
        </div>
      ))}
    </dl>
  );
}
