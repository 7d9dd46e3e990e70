import { Check, Copy } from "lucide-react";
import { useEffect, useState } from "react";
import { revealLines } from "../../src/platform/reveal.ts";
import { Button } from "./button.tsx";

const COPIED_MS = 1500;

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), COPIED_MS) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return <Button variant="quiet" small icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}

/** A line to type in a terminal. */
export function Command({ children }: { children: string }) {
  return (
    <div className="command">
      <code>{children}</code>
      <CopyButton text={children} label="Copy the command" />
    </div>
  );
}

/** Text exactly as it is. Lines wrap, and characters that would hide from a reader are spelled out. */
export function CodeBlock({ children }: { children: string }) {
  return <pre className="code-block">{revealLines(children).join("\n")}</pre>;
}

/** Prose that keeps its line breaks, and hides nothing. */
export function AsTyped({ children }: { children: string }) {
  return <span className="as-typed">{revealLines(children).join("\n")}</span>;
}
