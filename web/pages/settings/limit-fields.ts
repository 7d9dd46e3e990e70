import { Failure } from "../../../src/platform/failure.ts";
import type { MemberLimits } from "../../../src/policy/member-limits.ts";
import { MODES } from "../../../src/policy/modes.ts";

export type LimitName = keyof MemberLimits;

export const LIMITS: Record<
  LimitName,
  { title: string; hint: string; none: string; choices?: readonly string[]; isAmount?: true }
> = {
  budget_usd: {
    title: "Dollars a month",
    hint: "For all of one person's sessions, in UTC.",
    none: "No limit",
    isAmount: true,
  },
  budget_tokens: {
    title: "Tokens a month",
    hint: "This also holds where a model has no price.",
    none: "No limit",
    isAmount: true,
  },
  mode: { title: "Widest mode", hint: "It binds a member's own commands too.", none: "Any", choices: MODES },
  authority: {
    title: "Least authority",
    hint: "Which writes need an approval.",
    none: "As config.toml says",
    choices: ["off", "sensitive", "all"],
  },
  repo: { title: "Repositories", hint: "Such as acme/*.", none: "Any" },
  branch: { title: "Further branches", hint: "Those that a grant may name, such as release/*.", none: "Any" },
  allow: {
    title: "Hosts",
    hint: "Reached from the server's network. npm and the like are registries.",
    none: "The package tools",
  },
  use: { title: "Connectors", hint: "Model routers are among them.", none: "Any" },
  permit: { title: "Actions permitted beforehand", hint: "Such as merge.", none: "Any" },
  model_feature: { title: "Model features", hint: "Of fetch, mcp and files.", none: "Any" },
  capability: { title: "Capabilities", hint: "Such as work-items or pipelines:read.", none: "Any" },
};

export const LIMIT_NAMES = Object.keys(LIMITS) as LimitName[];

export function spelled(value: MemberLimits[LimitName]): string | undefined {
  return Array.isArray(value) ? value.join(", ") || "none" : value?.toString();
}

function read(name: LimitName, text: string) {
  const { title, choices, isAmount } = LIMITS[name];
  if (choices) return text;
  if (!isAmount) return /^none$/i.test(text) ? [] : text.split(/\s*[,\n]\s*/).filter(Boolean);
  // 1,50 is one and a half to some people, so a comma counts only between thousands.
  if (/^\$?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(text)) return Number(text.replace(/[$,]/g, ""));
  throw new Failure({
    code: "usage",
    message: `${title}: “${text}” is not an amount.`,
    fix: "Write it like 1500 or 12.50.",
  });
}

/** Only what was changed, so that another admin's change to the rest is not undone. */
export function changesIn(typed: Record<string, string | undefined>, before: Partial<Record<LimitName, string>>) {
  const changed = LIMIT_NAMES.filter((name) => typed[name] !== before[name]);
  const set = changed.flatMap((name) => (typed[name] === undefined ? [] : [[name, read(name, typed[name])]]));
  return { settings: Object.fromEntries(set), unset: changed.filter((name) => typed[name] === undefined) };
}
