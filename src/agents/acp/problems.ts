import type { RequestError, StopReason } from "@agentclientprotocol/sdk";
import { messageOf, type Problem } from "../../platform/failure.ts";
import { counted } from "../../platform/text.ts";
import { harmless, harmlessLine } from "./untrusted.ts";

const AUTHENTICATION_REQUIRED = -32000;
const LONGEST_QUOTE = 1000;

const quoted = (text: string) => harmlessLine(text, LONGEST_QUOTE).replace(/\.?$/, ".");

const spellMinutes = (minutes: number) =>
  minutes < 1 ? `${Number((minutes * 60).toFixed(1))} s` : counted(minutes, "minute");

/** The ways in which a driven agent's run goes wrong, for the session called `name`. */
export function problemsOf(name: string, agent: string, router: string | undefined) {
  const carryOn = `Its work is kept, and purser resume ${name} carries on.`;
  const problem = (code: string, message: string, fix = carryOn): Problem => ({ code, message, fix });
  const pastLimit = (code: string, message: string, flag: string) =>
    problem(code, message, `${carryOn} To allow more: purser prompt ${name} ${flag} N "Carry on".`);
  const signIn = (detail: string): Problem => ({
    code: "sign-in-expired",
    message: `The sign-in to ${router ?? `${agent}'s model`} is missing, has expired or was rejected: ${quoted(detail)}`,
    fix: `Sign in again with purser login${router ? ` ${router}` : ""}. ${carryOn}`,
    signInTo: router,
  });
  return {
    signIn,
    model: (detail: string) => problem("model-failed", `The model's reply ended in an error: ${quoted(detail)}`),
    stopped: () => problem("stopped", "The session was stopped."),
    interrupted: () => problem("interrupted", "The daemon stopped while the agent was running."),
    flooded: () => problem("agent-flooded", `${agent} sent more than Purser will read.`),
    unrecorded: (error: unknown) =>
      problem("transcript-failed", `The transcript could not be stored: ${quoted(messageOf(error))}`),
    steps: (most: number) =>
      pastLimit("step-limit", `${agent} went past its limit of ${most} tool calls.`, "--max-steps"),
    time: (minutes: number) =>
      pastLimit("time-limit", `${agent} reached its limit of ${spellMinutes(minutes)}.`, "--max-minutes"),
    hung: (minutes: number) =>
      pastLimit("agent-hung", `${agent} gave no sign of life for ${spellMinutes(minutes)}.`, "--max-silent-minutes"),
    deaf: () => problem("agent-hung", `${agent} took no notice when it was interrupted.`),
    crashed(exitCode: number, errors: string) {
      const last = harmless(errors, errors.length).trim().split("\n").slice(-10).join("\n");
      return problem(
        "agent-crashed",
        `${agent} exited with code ${exitCode}.${last ? ` Its last words:\n${last}\n` : ""}`,
      );
    },
    /** An error in reply to one of Purser's requests. */
    answered(error: unknown): Problem {
      const { code, data } = error as Partial<RequestError>;
      const detail = messageOf(error) + (data ? ` ${JSON.stringify(data)}` : "");
      if (code === AUTHENTICATION_REQUIRED) return signIn(detail);
      return problem("agent-failed", `${agent} reported an error: ${quoted(detail)}`);
    },
    unfinished(reason: StopReason): Problem {
      const why: Partial<Record<StopReason, string>> = {
        max_tokens: "its model ran out of room to reply",
        max_turn_requests: "it reached its own limit on model calls",
        refusal: "its model refused to go on",
      };
      return problem(
        "turn-unfinished",
        `${agent} did not finish: ${Object.hasOwn(why, reason) ? why[reason] : "it did not say why"}.`,
      );
    },
  };
}

export type Problems = ReturnType<typeof problemsOf>;
