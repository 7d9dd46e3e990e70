import { numberIn, type Values } from "../command.ts";

export const TURN_LIMIT_OPTIONS = {
  "max-steps": { value: "N", help: "Stop a driven agent after this many tool calls" },
  "max-minutes": { value: "N", help: "Stop it after this long" },
  "max-silent-minutes": { value: "N", help: "Take it for hung when it is silent this long, outside a tool call" },
} as const;

export const AGENT_OPTIONS = {
  agent: { value: "NAME", help: "Run this agent: claude, codex, opencode, gemini, or one from config.toml" },
  model: { value: "[ROUTER:]MODEL", help: "The agent's model" },
  prompt: { value: "TEXT", help: "Give the agent this task, and print what it does" },
  ...TURN_LIMIT_OPTIONS,
} as const;

export function turnLimitSettings(values: Values<typeof TURN_LIMIT_OPTIONS>) {
  return {
    max_steps: numberIn(values, "max-steps"),
    max_minutes: numberIn(values, "max-minutes"),
    max_silent_minutes: numberIn(values, "max-silent-minutes"),
  };
}

export function agentSettings(values: Values<typeof AGENT_OPTIONS>) {
  return { agent: values.agent, model: values.model, ...turnLimitSettings(values) };
}
