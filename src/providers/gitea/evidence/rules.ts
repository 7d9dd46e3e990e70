import { RE2JS } from "re2js";
import { z } from "zod";
import type { Check, Rule } from "../../../roles/evidence.ts";
import { type RepositoryApi, resultOf } from "../../forge/api.ts";
import { encodePath } from "../../forge-calls.ts";

const Branch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
  /** Shown only to an admin. */
  effective_branch_protection_name: z.string().optional(),
});

const Protection = z.object({
  block_on_outdated_branch: z.boolean(),
  block_on_official_review_requests: z.boolean(),
  dismiss_stale_approvals: z.boolean(),
  ignore_stale_approvals: z.boolean().optional(),
});

export interface Protection {
  rules: Rule[];
  /** Globs of the checks that must pass. */
  patterns: string[];
}

export async function readProtection(api: RepositoryApi, path: string, base: string): Promise<Protection> {
  const branch = resultOf(await api.get(path, `branches/${encodePath(base)}`), Branch);
  if (!branch.protected) return { rules: [], patterns: [] };
  const listed = branch.status_check_contexts?.length ? branch.status_check_contexts : ["*"];
  const patterns = branch.enable_status_check ? listed : [];
  const rules: Rule[] = [{ type: "approvals", count: branch.required_approvals }];

  const name = branch.effective_branch_protection_name;
  const exchange = name ? await api.get(path, `branch_protections/${encodeURIComponent(name)}`) : undefined;
  if (!exchange || exchange.reply.status === 403) return { rules: [...rules, { type: "hidden" }], patterns };
  const protection = resultOf(exchange, Protection);
  if (protection.block_on_outdated_branch) rules.push({ type: "up-to-date" });
  if (protection.block_on_official_review_requests) rules.push({ type: "requested-reviews" });
  if (protection.dismiss_stale_approvals || protection.ignore_stale_approvals) rules.push({ type: "fresh-approvals" });
  return { rules, patterns };
}

const GLOB_TOKEN = /\\.|\*+|\?|\[!?[^\]]+\]|\{[^{}]*\}|./gsu;

/** Gitea's globs for names, in which `*` crosses slashes and parentheses are plain, unlike those for paths. */
function globSource(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (token.startsWith("*")) return ".*";
    if (token === "?") return ".";
    if (/^\[.+\]$/su.test(token))
      return `[${token
        .slice(1, -1)
        .replace(/[\\^[]/g, "\\$&")
        .replace(/^!/, "^")}]`;
    if (/^\{.*\}$/su.test(token)) return `(?:${token.slice(1, -1).split(",").map(globSource).join("|")})`;
    return token.replace(/^\\(?=.)/su, "").replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
}

function matcherOf(glob: string): (name: string) => boolean {
  try {
    const pattern = RE2JS.compile(globSource(glob), RE2JS.DOTALL);
    return (name) => name === glob || pattern.testExact(name);
  } catch {
    return (name) => name === glob;
  }
}

/** Every check that a pattern matches is required, and a pattern that matches none is a check that is missing. */
export function rulesOf({ rules, patterns }: Protection, checks: Check[]): Rule[] {
  const names = checks.map(({ name }) => name);
  const required = patterns.flatMap((pattern) => {
    const matched = names.filter(matcherOf(pattern));
    return matched.length > 0 ? matched : [pattern];
  });
  return [...rules, ...[...new Set(required)].map((name): Rule => ({ type: "check", name, app: null }))];
}
