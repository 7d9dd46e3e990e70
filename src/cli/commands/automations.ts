import { readFileSync, statSync } from "node:fs";
import { errnoOf, Failure, messageOf, usageFailure } from "../../platform/failure.ts";
import { didYouMean } from "../../platform/slips.ts";
import { printable } from "../../platform/text.ts";
import type { AutomationReport } from "../../workflows/automations/perform.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import { describeList, describeRehearsal, describeSwitch, printAutomationReport } from "../automations/describe.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION, type Values } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { dimHeading, note, printJson, report, table } from "../output.ts";
import { followRun } from "../runs/follow.ts";

const OPTIONS = {
  input: { value: "NAME=VALUE", repeatable: true, help: "Give one of its inputs" },
  channel: { value: "CONNECTION/CHANNEL", help: "The chat channel that it listens and posts in" },
  profile: { value: "NAME", help: "Use this profile in place of the file's" },
  event: { value: "ID", help: "With try, the stored event to try it on" },
  version: { value: "N", help: "With show, an earlier version" },
  detach: { short: "d", help: "With run, do not follow the run" },
  ...JSON_OPTION,
} as const;

type Flags = Values<typeof OPTIONS>;

interface Verb {
  /** What follows the verb. A word in brackets may be left out. */
  takes: string;
  flags?: (keyof Flags)[];
  run(flags: Flags, first: string, second: string | undefined): Promise<number | undefined>;
}

const LARGEST_FILE = 500_000;

const TERMS: Verb["flags"] = ["input", "channel", "profile"];

const VERBS: Record<string, Verb> = {
  list: {
    takes: "",
    async run({ json }) {
      const all = await api("get /automations", {});
      if (!json && all.length === 0)
        return void note("There are no automations. purser automations save FILE adds one.");
      return report(json, all, describeList);
    },
  },
  show: {
    takes: "NAME",
    flags: ["version"],
    async run({ json, version }, name) {
      const shown = await api("get /automations/{name}", { name, version });
      if (!json) for (const each of shown.versions) note(`version ${each.version}: saved by ${each.by} at ${each.at}`);
      return report(json, shown, ({ source }) =>
        source
          .trimEnd()
          .split("\n")
          .map((line) => line.replace(/[^\t]+/g, printable)),
      );
    },
  },
  check: {
    takes: "FILE",
    run: async ({ json }, file) =>
      report(json, await api("post /automations/check", read(file)), ({ name }) => [`${name} is valid.`]),
  },
  try: {
    takes: "FILE|NAME [REPO|REF]",
    flags: [...TERMS, "event"],
    async run(flags, name, where) {
      const source = /[./]/.test(name) ? read(name).source : undefined;
      const tried = await api("post /automations/try", { ...termsOf(flags, name, where), source, event: flags.event });
      report(flags.json, tried, describeRehearsal);
      return tried.outcome === "failed" || tried.outcome === "blocked" ? EXIT.failed : EXIT.done;
    },
  },
  save: {
    takes: "FILE",
    run: async ({ json }, file) =>
      report(json, await api("post /automations", read(file)), ({ name, version, isNew, trigger, switchedOn }) => [
        isNew ? `Saved ${name} as version ${version}.` : `${name} is unchanged, at version ${version}.`,
        ...(trigger === "manual" ? [`To start it: purser automations run ${name}`] : []),
        ...(trigger !== "manual" && switchedOn === 0
          ? [`It is off. To switch it on: purser automations on ${name}`]
          : []),
      ]),
  },
  on: {
    takes: "NAME [REPO]",
    flags: TERMS,
    run: async (flags, name, where) =>
      report(flags.json, await api("post /automations/{name}/on", termsOf(flags, name, where)), (on) => [
        `${name} is ${describeSwitch(on)}.`,
      ]),
  },
  off: {
    takes: "NAME [REPO]",
    flags: ["channel"],
    run: async (flags, name, where) =>
      report(flags.json, await api("post /automations/{name}/off", termsOf(flags, name, where)), (all) =>
        all.length > 0
          ? all.map((one) => `${name} is no longer ${describeSwitch({ ...one, next: null, problem: null })}.`)
          : [`${name} was not on${(where ?? flags.channel) ? " there" : ""}.`],
      ),
  },
  run: {
    takes: "NAME [REPO|REF]",
    flags: [...TERMS, "detach"],
    async run(flags, name, where) {
      const started = await api("post /automations/{name}/runs", termsOf(flags, name, where));
      if (flags.detach)
        return report(flags.json, started, ({ id }) => [`Started run ${id}. purser runs follow ${id} follows it.`]);
      return printAutomationReport((await followRun(started)) as RunView<AutomationReport>, flags.json);
    },
  },
  rm: {
    takes: "NAME",
    run: async ({ json }, name) =>
      report(json, await api("delete /automations/{name}", { name }), () => [`Removed ${name}.`]),
  },
  questions: {
    takes: "",
    async run({ json }) {
      const all = await api("get /questions", {});
      if (!json && all.length === 0) return void note("No automation is waiting for your answer.");
      const rows = all.map(({ id, title, choices, text }) => [
        id,
        title,
        choices.join(" | "),
        text.replace(/\s+/g, " "),
      ]);
      return report(json, all, () => table([["ID", "RUN", "CHOICES", "QUESTION"], ...rows], dimHeading));
    },
  },
  answer: {
    takes: "ID CHOICE",
    run: async ({ json }, id, choice = "") =>
      report(json, await api("post /questions/{id}/answer", { id, choice }), ({ run }) => [
        `Run ${run} has your answer.`,
      ]),
  },
  schema: { takes: "", run: async () => void printJson(await api("get /automation-schema", {})) },
};

const usageOf = (verb: string) => `automations ${verb} ${VERBS[verb]?.takes}`.trim();

export default command({
  usage: ["automations [options]", ...Object.keys(VERBS).slice(1).map(usageOf)].join("\n       purser "),
  operands: [0, 3],
  options: OPTIONS,
  examples: [
    "automations save label-bugs.yaml",
    "automations try label-bugs --event 3fa9c1d2e07b",
    "automations on label-bugs acme/app --input label=bug",
  ],
  async run(flags, [name = "list", ...operands]) {
    const verb = Object.hasOwn(VERBS, name) ? VERBS[name] : undefined;
    if (!verb)
      throw usageFailure(
        `purser automations cannot ${printable(name)}.`,
        `${didYouMean(name, Object.keys(VERBS))}Use one of ${Object.keys(VERBS).join(", ")}.`,
      );
    const words = verb.takes.split(" ").filter(Boolean);
    if (operands.length > words.length || operands.length < words.filter((word) => !word.startsWith("[")).length)
      throw usageFailure(`purser automations ${name} does not take these arguments.`, `Usage: purser ${usageOf(name)}`);
    const idle = Object.keys(flags).find(
      (flag) => flag in OPTIONS && flag !== "json" && !verb.flags?.some((each) => each === flag),
    );
    if (idle) throw usageFailure(`--${idle} is not for purser automations ${name}.`, "Leave it out.");
    return verb.run(flags, operands[0] ?? "", operands[1]);
  },
});

function termsOf({ input = [], channel, profile }: Flags, name: string, where: string | undefined) {
  const inputs = input.map((pair) => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw usageFailure(`--input ${printable(pair)} has no value.`, "Write --input NAME=VALUE.");
    return [key.trim(), value];
  });
  return { ...place(), name, place: where, channel, profile, inputs: Object.fromEntries(inputs) };
}

function read(file: string): { file: string; source: string } {
  try {
    if (statSync(file).size > LARGEST_FILE) throw new Error("it is far too large for an automation");
    return { file, source: new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, "\n") };
  } catch (error) {
    const message = printable(`${file} cannot be read (${errnoOf(error) ?? messageOf(error)}).`);
    throw new Failure({ code: "bad-automation", message, fix: "Name an automation's YAML file." });
  }
}
