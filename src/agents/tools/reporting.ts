import { z } from "zod";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Offer } from "./offer.ts";

/** A tool by which an agent tells a workflow something in a form that code can check, or asks it for something. */
export interface ReportingTool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  /**
   * What the agent is told. A `Failure` refuses the call, which then is no report, and tells the agent what to put right.
   * `earlier` holds the calls that were taken before this one.
   */
  answer?(input: z.output<Input>, earlier: Report[]): Promise<string> | string;
}

export type ReportingTools = Record<string, ReportingTool>;

export const reportingTool = <Input extends z.ZodObject>(tool: ReportingTool<Input>) => tool;

/** One call that was taken. */
export interface Report {
  tool: string;
  input: unknown;
}

/** What each tool was called with, in order. */
export type Reports<Tools extends ReportingTools> = { [Name in keyof Tools]: z.output<Tools[Name]["input"]>[] };

export function reportsBy<Tools extends ReportingTools>(tools: Tools, reports: Report[]): Reports<Tools> {
  const inputsOf = (name: string) => reports.filter(({ tool }) => tool === name).map(({ input }) => input);
  return Object.fromEntries(Object.keys(tools).map((name) => [name, inputsOf(name)])) as Reports<Tools>;
}

export function offerOf(tools: ReportingTools, exclusive: boolean): Offer {
  return {
    exclusive,
    tools: Object.entries(tools).map(([name, { description, input }]) => ({
      ...{ name, description },
      inputSchema: z.toJSONSchema(input, { io: "input" }),
    })),
  };
}

/** Refuses a call, in words for the agent. */
export const badReport = (message: string, fix: string) => new Failure({ code: "bad-report", message, fix });

const MOST_CALLS = 2000;
const MOST_CHARACTERS = 4_000_000;

/** A report as it is stored, with what it takes to know its call again. */
export interface Taken {
  report: Report;
  call: string;
  answer: string;
}

/** Takes the calls of one turn's agent. Anything in its session can call, so all is checked here. */
export class ReportDesk {
  readonly #tools: ReportingTools;
  readonly #taken: Taken[];
  readonly #keep: (taken: Taken) => Promise<void>;
  #calls = 0;
  #characters = 0;

  /** `keep` stores a report, before the agent hears that it was taken. */
  constructor(tools: ReportingTools, earlier: Taken[], keep: (taken: Taken) => Promise<void>) {
    this.#tools = tools;
    this.#taken = [...earlier];
    this.#keep = keep;
  }

  get reports(): Report[] {
    return this.#taken.map(({ report }) => report);
  }

  /** Nothing is taken once `closed` is aborted. */
  async take({ id, tool: name, input }: Report & { id: string }, closed: AbortSignal): Promise<string> {
    closed.throwIfAborted();
    const before = this.#taken.find(({ call }) => call === id);
    if (before) return before.answer;
    const tool = Object.hasOwn(this.#tools, name) ? this.#tools[name] : undefined;
    if (!tool) throw noSuchTool(name);
    const parsed = tool.input.safeParse(input);
    if (!parsed.success) throw usageFailure(z.prettifyError(parsed.error), "See the tool's schema.");
    this.#characters += JSON.stringify([id, parsed.data]).length;
    if (++this.#calls > MOST_CALLS || this.#characters > MOST_CHARACTERS)
      throw badReport("This turn has reported more than Purser will take.", "End your turn.");

    const answer = (await tool.answer?.(parsed.data, this.reports)) ?? "Recorded.";
    closed.throwIfAborted();
    const taken = { report: { tool: name, input: parsed.data }, call: id, answer };
    // At once, so that the next call is judged with this one among those before it.
    this.#taken.push(taken);
    await this.#keep(taken).catch((error: unknown) => {
      this.#taken.splice(this.#taken.indexOf(taken), 1);
      throw error;
    });
    return answer;
  }
}

export function noSuchTool(name: string): Failure {
  return new Failure({
    code: "no-such-tool",
    message: `This caller has no tool called ${printable(name)}.`,
    fix: "Such tools belong to one turn of a session that a workflow started.",
  });
}
