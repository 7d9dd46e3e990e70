import {
  BookOpen,
  Bot,
  Box,
  CalendarClock,
  CircleHelp,
  Database,
  Filter,
  GitPullRequest,
  Hand,
  Hourglass,
  ListTree,
  type LucideIcon,
  MessageSquare,
  Plug,
  Radio,
  Repeat,
  Scale,
  ShieldCheck,
  Sparkles,
  Split,
  SquareTerminal,
  Workflow,
  Zap,
} from "lucide-react";

const KINDS: Record<string, [title: string, icon: LucideIcon]> = {
  filter: ["Only if", Filter],
  if: ["If", Split],
  for_each: ["For each of", ListTree],
  repeat: ["Repeat", Repeat],
  sleep: ["Sleep", Hourglass],
  wait_for: ["Wait for", Radio],
  session: ["Start a session", Box],
  prompt: ["Prompt the agent", Bot],
  run: ["Run", SquareTerminal],
  read: ["Read", BookOpen],
  forge: ["On the forge", GitPullRequest],
  do: ["Do", Sparkles],
  call: ["Call", Plug],
  chat: ["Post in chat", MessageSquare],
  ask: ["Ask", CircleHelp],
  approve: ["Get approval", ShieldCheck],
  decide: ["Have a model decide", Scale],
  get: ["Recall", Database],
  set: ["Remember", Database],
  built_in: ["Built in", Workflow],
};

/** Their text is for people or a model, and not code. */
export const IN_WORDS = ["prompt", "do", "chat", "ask", "approve", "decide", "built_in"];

export const lookOf = (kind: string) => KINDS[kind] ?? ([kind, Workflow] as const);

export const TRIGGERS = {
  event: { title: "On an event", icon: Zap },
  schedule: { title: "On a schedule", icon: CalendarClock },
  hand: { title: "By hand", icon: Hand },
};
