import { z } from "zod";
import { NeverConnected } from "../../platform/dial.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import { ForgeFailure, type Numbered, type Persistence } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import type { ForgeCall, ForgeReply } from "../../roles/provider.ts";
import { parseJson, unclearAnswer } from "../forge-calls.ts";
import { isRateLimited, whenToTryAgain } from "../rate-limits.ts";

/** Refusals that a forge takes back by itself, once it has caught up with a push. */
const CATCHING_UP = /try again later|base branch was modified|merge push out of date/i;

const Sentences = z.array(z.string()).transform((all) => all.join("; "));

/** GitLab may give a list, or a list for each field. */
const Message = z.union([
  z.string(),
  Sentences,
  z.record(z.string(), Sentences).transform((fields) =>
    Object.entries(fields)
      .map((said) => said.join(" "))
      .join("; "),
  ),
]);

const Complaint = z.object({
  message: Message.nullish(),
  error: z.string().nullish().catch(undefined),
  details: z.object({ message: z.string() }).nullish(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().nullish() })])).nullish(),
});

/** What is known when no usable answer came. */
function unanswered(call: ForgeCall): Persistence {
  return (call.method ?? "GET") === "GET" || call.onlyReads ? "passing" : "unclear";
}

export function sendingFailure(call: ForgeCall, error: unknown): ForgeFailure {
  if (!(error instanceof Failure)) return unreadable(call, `an error (${messageOf(error)})`);
  const { problem } = error;
  if (error instanceof NeverConnected) return new ForgeFailure(problem, "passing");
  // Purser's other failures, such as a rejected credential, come before the forge has done anything.
  const mayHaveArrived = problem.code === "unreachable" || problem.code === "forge-unclear";
  return new ForgeFailure(problem, mayHaveArrived ? unanswered(call) : "permanent");
}

export function unreadable(call: ForgeCall, what = "something that Purser cannot read"): ForgeFailure {
  return new ForgeFailure(unclearAnswer(call, what).problem, unanswered(call));
}

/** For a reply whose status is not a success. */
export function replyFailure(call: ForgeCall, reply: ForgeReply): ForgeFailure {
  const { status } = reply;
  const words = wordsOf(reply);
  if (isRateLimited(reply)) return rateLimited(call, reply, words);
  if (status >= 500 || status === 408) return unreadable(call, `status ${status} (${words})`);
  return refusal(call, words, status === 404 || status === 410 ? "forge-not-found" : "forge-refused");
}

export function rateLimited(call: ForgeCall, reply: ForgeReply, words: string): ForgeFailure {
  const message = `${new URL(call.url).host} is limiting requests: ${quote(words)}`;
  return new ForgeFailure({ code: "rate-limited", message, fix: whenToTryAgain(reply) }, "passing");
}

export function refusal(call: ForgeCall, words: string, code = "forge-refused"): ForgeFailure {
  const { host, pathname } = new URL(call.url);
  const message = `${host} refused ${call.method ?? "GET"} ${pathname}: ${quote(words)}`;
  if (CATCHING_UP.test(words)) return new ForgeFailure({ code: "forge-busy", message, fix: "Try again." }, "passing");
  const fix = "Put right what the forge names, and check that the signed-in account and its token may do this.";
  return new ForgeFailure({ code, message, fix }, "permanent");
}

export function headMoved(change: Numbered, said: string): ForgeFailure {
  const message = `The head of ${refOf(change)} moved, so it was not merged. ${said}`;
  return new ForgeFailure(
    { code: "head-moved", message, fix: "Review the new commits, then merge again." },
    "permanent",
  );
}

export function quote(words: string): string {
  return `"${shorten(printable(words.replace(/\s+/g, " ").trim()), 500)}".`;
}

export function jsonOf(reply: ForgeReply): unknown {
  try {
    return parseJson(reply.body);
  } catch {
    return undefined;
  }
}

function wordsOf(reply: ForgeReply): string {
  const { message, error: code, details, errors } = Complaint.safeParse(jsonOf(reply)).data ?? {};
  const parts = (errors ?? []).map((error) => (typeof error === "string" ? error : error.message));
  return (
    [...new Set([message, code, details?.message, ...parts])].filter(Boolean).join("; ") || `status ${reply.status}`
  );
}
