import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { ago, dimHeading, note, report, table } from "../output.ts";
import { readSecret } from "../prompts.ts";

const USAGE = "webhook [add REPO|NAME | remove REPO|NAME] [options]";

const nameOf = ({ connection, repository }: { connection: string; repository: string | null }) =>
  printable(repository ? `${connection}/${repository}` : connection);

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    "poll-only": { help: "Register no hook, and only poll the repository" },
    "with-secret": { help: "NAME's sender made the secret: read it from standard input" },
    custom: { help: "NAME is a hook of your own, and no connection" },
    ...JSON_OPTION,
  },
  examples: ["webhook add acme/shop", "webhook add linear --with-secret", "webhook add deploys --custom"],
  async run({ "poll-only": pollOnly, "with-secret": withSecret, custom, json }, [verb = "list", target]) {
    if (verb !== "add" && (pollOnly || withSecret || custom))
      throw usageFailure("These options are for purser webhook add.", "Leave them out.");
    if (verb === "list" && target === undefined) return list(json);
    if (!["add", "remove"].includes(verb) || target === undefined)
      throw usageFailure("purser webhook needs add or remove, and what to do it to.", `Usage: purser ${USAGE}`);

    if (verb === "remove") {
      const removed = await api("post /hooks/remove", { target, ...place() });
      if (removed.leftBecause) note(`The hook is still on the forge, so remove it there. ${removed.leftBecause}`);
      return report(json, removed, () => [`Purser no longer takes events from ${nameOf(removed)}.`]);
    }
    const secret = withSecret ? await readSecret(`Secret for ${target}`) : undefined;
    const added = await api("post /hooks", { target, secret, custom, pollOnly, ...place() });
    return report(json, added, ({ repository, url, secret: made }) => {
      const why = pollOnly ? "" : " A hook needs a public address, which purser serve has.";
      if (url === null) return [`Purser now polls ${nameOf(added)}.${why}`];
      if (repository) return [`${nameOf(added)} now delivers to ${url}. Polls find whatever is lost.`];
      return [`Have ${nameOf(added)} deliver to ${url}`, ...(made ? [`Its secret, shown only now: ${made}`] : [])];
    });
  },
});

async function list(json: boolean | undefined): Promise<undefined> {
  const hooks = await api("get /hooks", {});
  if (!json && hooks.length === 0) return void note("There are no hooks. Add one with purser webhook add REPO.");
  const rows = hooks.map((hook) => [nameOf(hook), hook.polledAt ? ago(hook.polledAt) : "-", hook.url ?? "-"]);
  return report(json, hooks, () => [
    ...table([["FROM", "POLLED", "DELIVERS TO"], ...rows], dimHeading),
    ...hooks.flatMap((hook) => (hook.problem ? [`\n${nameOf(hook)}: ${printable(hook.problem)}`] : [])),
  ]);
}
