import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { classes } from "./classes.ts";
import { Link } from "./link.tsx";

export interface Look {
  variant?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  children?: ReactNode;
}

const classOf = ({ variant, small, children }: Look, more?: string) =>
  classes("button", variant, small && "small", !children && "square", more);

export type ButtonProps = Look & { busy?: boolean } & ComponentProps<"button">;

export function Button({
  variant,
  small,
  icon: Icon,
  label,
  busy,
  children,
  className,
  onClick,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={classOf({ variant, small, children }, className)}
      aria-label={label}
      title={label}
      // A disabled button would lose the keyboard's focus.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ to, icon: Icon, label, ...look }: Look & { to: string }) {
  return (
    <Link to={to} className={classOf(look)} aria-label={label} title={label}>
      {Icon && <Icon />}
      {look.children}
    </Link>
  );
}
