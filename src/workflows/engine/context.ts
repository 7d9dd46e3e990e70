import { printable } from "../../platform/text.ts";
import type { RunHappening } from "../../store/runs.ts";
import type { Pass } from "./pass.ts";
import { asLine, type Named, type StepHost, type Steps } from "./steps.ts";
import type { RunContext, RunIdentity } from "./workflow.ts";

interface Parts {
  identity: RunIdentity;
  tools: unknown;
  pass: Pass;
  steps: Steps;
  host: StepHost;
  /** The keys of the phases and notes that earlier passes have told. */
  told: Set<string | null>;
}

/** Gives each call a key that is the same in every pass: its name, how often that has been used, and what includes it. */
export function contextFor(parts: Parts, within: Named = { key: "", name: "" }): RunContext {
  const { identity, tools, pass, steps, host, told } = parts;
  const uses = new Map<string, number>();
  const named = (name: string, kind = ""): Named => {
    // Escaped, so that no name can pass for another's count or prefix.
    const stem = kind + encodeURIComponent(name.toWellFormed());
    const use = (uses.get(stem) ?? 0) + 1;
    uses.set(stem, use);
    return { key: `${within.key}${stem}#${use}`, name: within.name + printable(name.toWellFormed()) };
  };
  const tellOnce = (name: string, happening: RunHappening) => {
    const { key } = named(name, `${happening.type}:`);
    return pass.track(async () => (told.has(key) ? undefined : host.tell(happening, key)));
  };

  return {
    ...identity,
    tools,
    phase: (title, step) => tellOnce(title, { type: "phase", text: asLine(title), step }),
    note: (text) => tellOnce(text, { type: "note", text: asLine(text) }),
    passed: ({ step, outcome, detail }) =>
      tellOnce(`${step} ${outcome}`, { type: "passage", step, outcome, detail: detail && asLine(detail) }),
    step: (name, work) => steps.do(named(name), work),
    sleep: (name, milliseconds) => steps.sleep(named(name), milliseconds),
    waitUntil: (name, look, waiting = {}) => steps.waitUntil(named(name), look, waiting),
    async include(prefix, workflow, input) {
      const { key, name } = named(prefix);
      // The version is in the key, so that one version never reads what another's steps returned.
      const inner = contextFor(parts, { key: `${key}@${workflow.version}/`, name: `${name}/` });
      return workflow.run(inner, workflow.input.parse(input));
    },
  };
}
