import {
  ArrowUpFromLine,
  GitMerge,
  KeyRound,
  type LucideIcon,
  MessageSquare,
  ShieldCheck,
  Tag,
  Timer,
} from "lucide-react";

const ICONS: [RegExp, LucideIcon][] = [
  [/merge/, GitMerge],
  [/tag|release/, Tag],
  [/lease/, Timer],
  [/push|branch|commit/, ArrowUpFromLine],
  [/comment|review|thread|reply/, MessageSquare],
  [/passkey|authority/, KeyRound],
];

export const iconOfAction = (action: string) => ICONS.find(([words]) => words.test(action))?.[1] ?? ShieldCheck;
