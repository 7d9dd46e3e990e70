import { useRouter } from "@tanstack/react-router";
import { ArrowUpRight } from "lucide-react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";

const isPlainClick = (event: MouseEvent) =>
  event.button === 0 && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.defaultPrevented);

/** To a page of the dashboard. `to` is its address as it stands, query and all. */
export function Link({ to, onClick, ...rest }: { to: string } & Omit<ComponentProps<"a">, "href">) {
  const router = useRouter();
  function follow(event: MouseEvent<HTMLAnchorElement>) {
    onClick?.(event);
    if (!isPlainClick(event)) return;
    event.preventDefault();
    router.history.push(to);
  }
  return <a href={to} onClick={follow} {...rest} />;
}

export function useGo(): (to: string) => void {
  const { history } = useRouter();
  return (to) => history.push(to);
}

export const isWebAddress = (href: string | null | undefined): href is string => /^https?:\/\//i.test(href ?? "");

/** To an address that a forge or a model supplied. Anything but a web address stays text. */
export function ExternalLink({
  href,
  children,
  plain,
  className,
}: {
  href: string | null | undefined;
  children: ReactNode;
  /** Without the arrow. */
  plain?: boolean;
  className?: string;
}) {
  if (!isWebAddress(href)) return <span className={className}>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer" className={className}>
      {children}
      {!plain && <ArrowUpRight className="outward" />}
    </a>
  );
}
