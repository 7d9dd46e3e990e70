import { Failure } from "../../platform/failure.ts";
import { requireLinux } from "../../sandbox/other-systems.ts";
import type { Operations } from "../../server/api/routes.ts";
import { AGENT_OPTIONS, agentSettings } from "../agents/options.ts";
import { attachTo } from "../attachment.ts";
import { api, insideSession, place } from "../client.ts";
import { command, numberIn } from "../command.ts";
import { describeEnding } from "../describe.ts";
import { EXIT } from "../exit-codes.ts";
import { GRANT_OPTIONS, grantSettings } from "../grant-options.ts";
import { LIMIT_OPTIONS, limitSettings } from "../limit-options.ts";
import { note, report } from "../output.ts";
import { canAsk, confirm } from "../prompts.ts";
import { chosen } from "../remote/choice.ts";
import { announceStart, requireDetachForJson, streamsFor } from "../starting.ts";

type Start = Operations["post /sessions"];
type Starter = (request: Start["input"]) => Promise<Start["output"]>;

export default command({
  usage: "run [options] [-- COMMAND...]",
  operands: "command",
  failsWith: EXIT.noSession,
  options: {
    ...AGENT_OPTIONS,
    ...GRANT_OPTIONS,
    permit: { value: "ACTION", repeatable: true, help: "In autonomous mode, allow this sensitive action unasked" },
    env: { value: "NAME[=VALUE]", repeatable: true, help: "Pass this variable in" },
    "budget-tokens": { value: "N", help: "The most model tokens that it and its children may use" },
    "budget-usd": { value: "X", help: "The same, in dollars" },
    carry: { value: "NAME", repeatable: true, help: "Carry in this ignored folder or file, such as node_modules" },
    setup: { value: "COMMAND", repeatable: true, help: "Run this in the session before the command" },
    ...LIMIT_OPTIONS,
    profile: { value: "NAME", help: "Start from these named settings" },
    "no-grant": { help: "Start with no account, even when signed in" },
    network: { value: "none|HOSTS", help: "No network, or only these hosts, separated by commas" },
    name: { value: "NAME", help: "Call the session this" },
    here: { help: "With a server, run it on this machine" },
    detach: { help: "Leave it running, and print its name", short: "d" },
    yes: { help: "Accept what the repository's purser.toml asks for", short: "y" },
    json: { help: "With --detach, print the session as JSON; with --prompt, the events" },
  },
  examples: [
    "run -- claude",
    'run --agent codex --prompt "Fix the failing test."',
    "run --repo owner/docs:read --allow '*.example.com'",
    "run --detach --name tests -- npm test",
    "run --server purser.example.com -- claude",
  ],
  async run(values, words) {
    if (!chosen.server) requireLinux();
    if (values.prompt === undefined) requireDetachForJson(values);
    const streams = streamsFor(values.detach);
    const request: Start["input"] = {
      ...place(),
      command: words,
      prompt: values.prompt,
      settings: {
        ...agentSettings(values),
        ...grantSettings(values),
        ...limitSettings(values),
        ...{ carry: values.carry, setup: values.setup },
        ...{ permit: values.permit, env: values.env, network: values.network, no_grant: values["no-grant"] },
        ...{ budget_tokens: numberIn(values, "budget-tokens"), budget_usd: numberIn(values, "budget-usd") },
      },
      ...{ name: values.name, profile: values.profile, accept: values.yes, detach: values.detach },
      canAsk: canAsk(),
      ...streams,
    };
    const { session, notes } = await (values.here && chosen.server
      ? start(request, (await import("../nodes/here.ts")).starterHere(chosen.server))
      : chosen.server
        ? (await import("../remote/start.ts")).startOnServer(request, values.env ?? [], start)
        : start(request));

    announceStart({ session, notes }, streams.terminal !== undefined && !values.detach && !values.prompt);
    if (values.json && !values.detach) return (await import("../agents/transcript.ts")).attachAsJson(session.name, 0);
    return values.detach ? report(values.json, session, ({ name }) => [name]) : attachTo(session.name, "first");
  },
});

/** Dying on Ctrl-C would leave the daemon to start the command with nobody watching. A second Ctrl-C does not wait. */
async function startUnlessInterrupted(request: Start["input"], ask: Starter): Promise<Start["output"]> {
  let interrupted = false;
  const interrupt = () => {
    interrupted = true;
    note("stopping the session as soon as it has started.");
  };
  process.once("SIGINT", interrupt);
  const started = await ask(request).finally(() => process.off("SIGINT", interrupt));
  if (!interrupted) return started;
  const { ending } = await api("post /sessions/{name}/stop", { name: started.session.name });
  if (ending) describeEnding(ending).forEach(note);
  throw new Failure({ code: "cancelled", message: "Cancelled.", fix: "The session has been stopped." });
}

/** On a terminal, the things that only the user can settle are asked for, and the start is tried again. */
async function start(
  request: Start["input"],
  ask: Starter = (asked) => api("post /sessions", asked),
): Promise<Start["output"]> {
  try {
    return await startUnlessInterrupted(request, ask);
  } catch (error) {
    if (error instanceof Failure && error.problem.approval) {
      await (await import("../approvals/seek.ts")).seekApprovalNamed(error.problem.approval);
      return start(request, ask);
    }
    if (!(error instanceof Failure) || !canAsk() || insideSession) throw error;
    if (error.problem.code === "first-run") {
      await (await import("../first-run/offer.ts")).offerGrant(request.command);
      return start({ ...request, canAsk: false }, ask);
    }
    const { message, acceptWith, signInTo } = error.problem;
    if (!acceptWith && !signInTo) throw error;
    note(message);
    if (
      !(await confirm(acceptWith ? "Allow this, until the file changes?" : `Sign in to ${signInTo} now?`, !acceptWith))
    )
      throw error;
    if (signInTo) await (await import("../login/sign-in.ts")).signIn({ name: signInTo }, {});
    return start({ ...request, accept: acceptWith ?? request.accept }, ask);
  }
}
