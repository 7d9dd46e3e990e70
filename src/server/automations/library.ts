import { Failure } from "../../platform/failure.ts";
import { didYouMean } from "../../platform/slips.ts";
import { printable, shorten } from "../../platform/text.ts";
import { modeCovers } from "../../policy/modes.ts";
import { type Automation, awaitedEvents, type BlockStep } from "../../workflows/automations/definition.ts";
import { connectionOf, sourceOf } from "../../workflows/automations/event-names.ts";
import { automationIn } from "../../workflows/automations/parse.ts";
import { type FurtherCheck, validate } from "../../workflows/automations/validate.ts";
import type { Services } from "../api/context.ts";
import { profileIn } from "../control/settings-layers.ts";
import { BUILT_INS, type BuiltIn } from "./built-ins.ts";

/** The profile of an automation that names none, if config.toml has it. */
export const USUAL_PROFILE = "automation";

export interface Edition extends BuiltIn {
  automation: Automation;
  /** 0 for one that is built in, or not saved. */
  version: number;
}

const editionOf = (stored: BuiltIn & { version?: number }): Edition => ({
  ...stored,
  version: stored.version ?? 0,
  automation: automationIn(stored.source),
});

export const isBuiltIn = (name: string) => BUILT_INS.some(({ source }) => automationIn(source).name === name);

/** The latest version of each. A saved one that an upgrade has since given its name to a built-in stands in its place. */
export async function editions({ accounts }: Services): Promise<Edition[]> {
  const all = [...BUILT_INS, ...(await accounts.store.automations.latest())].map(editionOf);
  return [...new Map(all.map((edition) => [edition.automation.name, edition])).values()];
}

export async function editionNamed(services: Services, name: string): Promise<Edition> {
  const all = await editions(services);
  const found = all.find(({ automation }) => automation.name === name);
  if (found) return found;
  throw new Failure({
    code: "no-such-automation",
    message: `There is no automation called ${printable(shorten(name, 60))}.`,
    fix: `${didYouMean(
      name,
      all.map(({ automation }) => automation.name),
    )}purser automations lists them, and purser automations save FILE adds one.`,
  });
}

/** Validates a file, also against this installation's profiles and connectors. */
export async function checkSource({ accounts, team }: Services, file: string, source: string): Promise<Automation> {
  const { profiles } = accounts.config.read();
  const directory = await accounts.directory(team.serviceOwner);
  const connector = (id: string) => directory.find(({ connection }) => connection.id === id)?.spec.definition;
  const declared = (id: string, what: "events" | "actions") => Object.keys(connector(id)?.[what] ?? {});

  function undeclared(name: string, what: "events" | "actions"): [string, string] | undefined {
    const id = connectionOf(name);
    const names = declared(id, what).map((each) => `${id}.${each}`);
    if (names.includes(name)) return undefined;
    const fix =
      names.length > 0 ? `Use one of ${names.join(", ")}.` : `Declare it under [connectors.${id}] in config.toml.`;
    return [`${name} is none of a connector's ${what}`, fix];
  }

  function unheard(field: string, names: string[]): ReturnType<FurtherCheck> {
    const ofConnectors = names.filter((name) => sourceOf(name) === "elsewhere" && !name.startsWith("hook."));
    const fault = ofConnectors.map((name) => undeclared(name, "events")).find(Boolean);
    return fault && [field, ...fault];
  }

  function faultInStep(automation: Automation, step: BlockStep): ReturnType<FurtherCheck> {
    const { name, block, fields } = step;
    const profileName = automation.profile ?? USUAL_PROFILE;
    const { mode, use = [] } = profileIn(profiles, profileName) ?? {};
    const needed = block.mode?.(fields);
    if (mode && needed && !modeCovers(mode, needed))
      return [
        name,
        `needs ${needed} mode, and the profile ${profileName} allows only ${mode}`,
        "Name another profile.",
      ];
    if (name === "wait_for") return unheard(name, awaitedEvents({ ...automation, steps: [step] }));
    if (typeof fields.call !== "string") return undefined;
    const [fault, id] = [undeclared(fields.call, "actions"), connectionOf(fields.call)];
    if (fault) return [name, ...fault];
    const fix = `Add use = ["${id}"] to [profiles.${profileName}] in config.toml.`;
    return use.includes(id) ? undefined : [name, `the profile does not use ${id}`, fix];
  }

  return validate(file, source, (automation, step) => {
    if (step) return faultInStep(automation, step);
    const { profile, on } = automation;
    if (profile === undefined || profileIn(profiles, profile)) return unheard("on", on.events);
    return ["profile", `there is none called ${profile}`, `Define [profiles.${profile}] in config.toml.`];
  });
}
