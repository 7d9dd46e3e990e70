import { MODES } from "../policy/modes.ts";
import type { Values } from "./command.ts";

/** The flags that `run` and `allow` share. */
export const GRANT_OPTIONS = {
  repo: { value: "REPO[:read]", repeatable: true, help: "Also grant this repository" },
  branch: { value: "GLOB", repeatable: true, help: "Also allow pushes to these branches" },
  capability: {
    value: "NAME[:read]",
    repeatable: true,
    help: "On Azure DevOps, also grant the project's work-items or pipelines",
  },
  allow: {
    value: "HOST[:PORT]",
    repeatable: true,
    help: "Also reach this host or *.example.com, or the registries of npm, pip, go, cargo or maven, with your token",
  },
  use: { value: "CONNECTOR", repeatable: true, help: "Also grant this connector, such as anthropic" },
  "model-feature": { value: "NAME", repeatable: true, help: "Let a model's provider use fetch, mcp or files" },
  publish: { value: "[HOSTPORT:]PORT", repeatable: true, help: "Reach a server in the session from this machine" },
  "host-port": { value: "PORT", repeatable: true, help: "Reach this port of this machine's loopback" },
  mode: { value: "MODE", choices: MODES, help: "read-only, review, maintainer (the default) or autonomous" },
} as const;

export function grantSettings({
  repo,
  branch,
  capability,
  allow,
  use,
  mode,
  publish,
  "host-port": host_port,
  "model-feature": model_feature,
}: Values<typeof GRANT_OPTIONS>) {
  return { repo, branch, capability, allow, use, mode, publish, host_port, model_feature };
}
