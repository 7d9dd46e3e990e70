import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import type { Output } from "../../api/index.ts";
import { Badge } from "../../ui/index.ts";

export type Story = Output<"get /changes/story">;

export type Change = Story["change"];

export type Standing = Output<"get /changes/standing">;

const STATES = {
  open: { word: "Open", tone: "good", icon: GitPullRequest },
  draft: { word: "Draft", tone: "neutral", icon: GitPullRequestDraft },
  merged: { word: "Merged", tone: "merged", icon: GitMerge },
  closed: { word: "Closed", tone: "bad", icon: GitPullRequestClosed },
} as const;

export const VERDICTS = {
  ready: { word: "Ready", tone: "good" },
  blocked: { word: "Blocked", tone: "bad" },
  unknown: { word: "Unknown", tone: "warn" },
} as const;

type Stated = Pick<Change, "state" | "draft">;

const lookOf = ({ state, draft }: Stated) => STATES[state === "open" && draft ? "draft" : state];

export function ChangeIcon({ change }: { change: Stated }) {
  const { word, tone, icon: Icon } = lookOf(change);
  return <Icon className={`tone-${tone} toned`} aria-label={word} />;
}

export function ChangeBadge({ change }: { change: Stated }) {
  const { word, ...look } = lookOf(change);
  return <Badge {...look}>{word}</Badge>;
}

export function pathToChange({ connection, path, number }: Pick<Change, "connection" | "path" | "number">): string {
  return `/changes/${[connection, ...path.split("/"), number].map(encodeURIComponent).join("/")}`;
}
