import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROUTER_KEY, ROUTERS, serveRouter } from "./models/router.ts";
import { signIn } from "./open-session.ts";

/** One prompt, as the model's part is played for it. */
export interface Cue {
  prompt: string;
  /** All that the agent sent its model with the prompt. */
  request: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** Has the agent call one of Purser's tools, and gives what came back. */
  call(tool: string, input: object): Promise<string>;
  /** Has the agent run a command in its own shell. */
  sh(command: string): Promise<string>;
}

const AGENT = `
[agents.tool-agent]
command = ["tool-agent"]
protocols = ["chat"]
env = { MODEL_URL = "{base_url}", MODEL_KEY = "{sealed}", MODEL = "{model}" }
`;

const textOf = (content): string =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? textOf(part.content)).join("\n");

/**
 * A model whose part is a test's own function, for tool-agent.cjs or Claude Code. `play` is called for each prompt, and
 * its end is the end of the turn. What it throws is kept in `errors`.
 */
export async function serveActor() {
  const router = await serveRouter(ROUTERS.litellm);
  const waiting = new Map<string, (result: string, reply: (turn) => void) => void>();
  const actor = { play: (_cue: Cue): unknown => {}, cues: [] as Cue[], errors: [] as unknown[], router };

  router.script = ({ body }) => {
    const { promise, resolve } = Promise.withResolvers();
    const tools = (body.tools ?? []).map((tool) => tool.name ?? tool.function.name);
    if (tools.length === 0) return { text: ["A title"] };
    const last = body.messages.findLast(({ role }) => role !== "system");
    const result = last.role === "tool" ? last : last.content.find?.(({ type }) => type === "tool_result");
    const resume = waiting.get(result?.tool_call_id ?? result?.tool_use_id);
    if (resume) {
      waiting.delete(result.tool_call_id ?? result.tool_use_id);
      resume(textOf(result.content), resolve);
      return promise;
    }

    let reply = resolve;
    const use = (name: string, input: object) =>
      new Promise<string>((answered) => {
        const id = `call_${crypto.randomUUID().slice(0, 8)}`;
        waiting.set(id, (text, next) => {
          reply = next;
          answered(text);
        });
        reply({ call: { id, name, input } });
      });
    const sh = (command: string) => use("Bash", { command });
    async function call(tool: string, input: object) {
      if (tools.includes(tool)) return use(tool, input);
      // Claude Code does not wait for its servers before it first calls the model.
      const name = `mcp__purser__${tool}`;
      if (!tools.includes(name)) await use("ToolSearch", { query: `select:${name}` });
      return use(name, input);
    }
    const cue = { prompt: textOf(last.content), request: JSON.stringify(body), tools, call, sh };
    actor.cues.push(cue);
    Promise.try(actor.play, cue)
      .catch((error) => actor.errors.push(error))
      .then(() => reply({ text: ["Done."] }));
    return promise;
  };
  return actor;
}

/** Gives a machine tool-agent.cjs, as the agent of a profile. */
export function installActor(user, profile: string, settings = ""): void {
  const program = readFileSync(join(import.meta.dirname, "tool-agent.cjs"), "utf8");
  user.write("agents/tool-agent", `#!${process.execPath}\n${program}`, 0o755);
  user.env.PATH = `${user.path("agents")}:${user.env.PATH}`;
  const own = `[profiles.${profile}]\nagent = "tool-agent"\nmodel = "priced"\n${settings}\n`;
  mkdirSync(user.purserHome, { recursive: true });
  appendFileSync(join(user.purserHome, "config.toml"), AGENT + own);
}

/** As `installActor`, and signs the user in to the actor's router. */
export async function employActor(user, profile: string, settings = ""): Promise<void> {
  const [host, ...flags] = ROUTERS.litellm.login;
  installActor(user, profile, settings);
  await signIn(user, host, ROUTER_KEY, flags);
}
