import { existsSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import { openFolder } from "../workspace/no-follow.ts";

/** Where in its home each agent keeps what was said, and how it is told to carry on. */
const AGENTS = [
  { folder: [".claude", "projects"], transcript: /\.jsonl$/, resume: ["claude", "--continue"] },
  { folder: [".codex", "sessions"], transcript: /\.jsonl(\.zst)?$/, resume: ["codex", "resume", "--last"] },
  { folder: [".gemini", "tmp"], transcript: /^session-.*\.jsonl?$/, resume: ["gemini", "--resume"] },
  // It has this database even if nothing was said, but the host opens nothing that a session wrote.
  { folder: [".local", "share", "opencode"], transcript: /^opencode\.db$/, resume: ["opencode", "--continue"] },
];

const DEEPEST = 4;

/** The command that continues the conversation that a home holds, if it holds one. `started` picks among several. */
export function conversationIn(home: string, started: string[] = []): string[] | undefined {
  const held = AGENTS.filter(({ folder, transcript }) => holds(home, folder, transcript, DEEPEST));
  return (held.find(({ resume }) => resume[0] === basename(started[0] ?? "")) ?? held[0])?.resume;
}

/** What `resume` runs when it is not told: the same command, or for an agent started bare, its conversation. */
export function commandToResume(home: string, started: string[]): string[] {
  const [program, ...flags] = conversationIn(home, started) ?? [];
  return started.length === 1 && program === basename(started[0] ?? "") ? [...started, ...flags] : started;
}

function holds(root: string, names: string[], transcript: RegExp, depth: number): boolean {
  // Most sessions have no such folder, and finding that out by an exception is slow.
  if (!existsSync(`${root}/${names[0]}`)) return false;
  try {
    using folder = openFolder(root, names);
    return readdirSync(folder.path, { withFileTypes: true }).some((entry) =>
      entry.isDirectory()
        ? depth > 0 && holds(folder.path, [entry.name], transcript, depth - 1)
        : entry.isFile() && transcript.test(entry.name),
    );
  } catch {
    return false;
  }
}
