import { approve, deny, YES_OPTION } from "../approvals/answer.ts";
import { describeApproval, describeOutcome } from "../approvals/describe.ts";
import { requireApproved, waitForAnswer } from "../approvals/seek.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { dimHeading, note, report, table } from "../output.ts";

const USAGE = "approvals [show ID | wait ID | approve ID... | deny ID...] [options]";

export default command({
  usage: USAGE,
  operands: [0, Infinity],
  options: { ...YES_OPTION, ...JSON_OPTION },
  examples: ["approvals", "approvals show 3fa9c1d2", "approvals wait 3fa9c1d2 && git push"],
  async run(values, [verb = "list", ...ids]) {
    const [id] = ids;
    if (verb === "list" && !id) return list(values.json);
    if (verb === "approve" && id) return approve(ids, values);
    if (verb === "deny" && id) return deny(ids, values);
    if (verb === "show" && id && ids.length === 1) return showOne(id, values.json);
    if (verb === "wait" && id && ids.length === 1) return wait(id, values.json);
    if (/^[0-9a-f]{8}$/i.test(verb) && !id) return showOne(verb, values.json);
    throw misuse(USAGE, verb);
  },
});

async function list(json: boolean | undefined): Promise<undefined> {
  return report(json, await api("get /approvals", {}), (pending) =>
    pending.length === 0
      ? ["No approval is pending."]
      : table(
          [["ID", "SESSION", "WHAT"], ...pending.map(({ id, session, summary }) => [id, session ?? "", summary])],
          dimHeading,
        ),
  );
}

async function showOne(id: string, json: boolean | undefined): Promise<undefined> {
  const { approvals, link } = await api("post /approvals/show", { ids: [id] });
  return report(json, { ...approvals[0], link }, () => [
    ...approvals.flatMap(describeApproval),
    ...(link ? [link] : []),
  ]);
}

async function wait(id: string, json: boolean | undefined): Promise<undefined> {
  const { approvals } = await api("post /approvals/show", { ids: [id] });
  if (approvals[0]?.state === "pending") note(`waiting for the user to answer approval ${id}.`);
  const approval = await waitForAnswer(id);
  requireApproved(approval);
  return report(json, approval, () => [describeOutcome(approval)]);
}
