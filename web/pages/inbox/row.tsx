import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Card, capitalised, Emblem, Link, reveal, Time, type Tone } from "../../ui/index.ts";
import "./inbox.css";

export function Rows({ children }: { children: ReactNode }) {
  return (
    <Card flush>
      <ul className="rows">{children}</ul>
    </Card>
  );
}

export interface RowProps {
  to: string;
  icon: LucideIcon;
  tone: Tone;
  title: string;
  detail: (string | null | undefined)[];
  time?: number | string | null;
  ofService?: boolean;
  /** Buttons. The rest of the row is its link. */
  children?: ReactNode;
}

export function Row({ to, icon, tone, title, detail, time, ofService, children }: RowProps) {
  return (
    <li className="inbox-row">
      <Emblem tone={tone} icon={icon} />
      <div className="inbox-text">
        <Link to={ofService && !to.startsWith("/approve/") ? `${to}?as=service` : to} data-row>
          {capitalised(reveal(title))}
        </Link>
        <p className="hint">
          {ofService && <Badge>Service account</Badge>} {reveal(detail.filter(Boolean).join(" · "))}
        </p>
      </div>
      <span className="hint minor">
        <Time at={time} />
      </span>
      {children}
    </li>
  );
}
