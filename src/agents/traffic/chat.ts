import { allInput, Decoder, type Dialect, dataEvents, splitUsage } from "./dialect.ts";
import type { ToolCall, Usage } from "./events.ts";
import { count, type Fields, fields, items, lastTextOf, numberOf, text, textOf } from "./json.ts";

function callOf(call: Fields): ToolCall {
  const { name, arguments: given, input } = fields(call.function ?? call.custom);
  return { id: text(call.id), name: text(name), arguments: text(given ?? input) };
}

class ChatDecoder extends Decoder {
  #id = "";
  readonly #calls = new Map<unknown, ToolCall>();

  event(data: Fields): void {
    this.#id ||= text(data.id);
    for (const choice of items(data.choices)) {
      const delta = fields(choice.delta ?? choice.message);
      this.say("reasoning", delta.reasoning_content ?? delta.reasoning);
      this.say("text", delta.content);
      for (const piece of items(delta.tool_calls)) this.#add(piece);
      if (choice.error) this.fail(choice.error);
      if (choice.finish_reason) this.#finish();
    }
    if (data.error) this.fail(data.error);
    if (!data.usage) return;
    const usage = fields(data.usage);
    const { cached_tokens, cache_write_tokens, cache_creation_tokens } = fields(usage.prompt_tokens_details);
    const written = cache_write_tokens ?? cache_creation_tokens;
    this.used(splitUsage(usage.prompt_tokens, count(usage.completion_tokens), cached_tokens, written), usage);
  }

  whole(body: Fields): void {
    this.event(body);
    this.#finish();
  }

  closing(notice: string, used: Usage, model: string): string {
    const created = Math.floor(Date.now() / 1000);
    const chunk = { id: this.#id || "chatcmpl-cut", object: "chat.completion.chunk", created, model };
    const prompt_tokens = allInput(used);
    const usage = { prompt_tokens, completion_tokens: used.output, total_tokens: prompt_tokens + used.output };
    const delta = { role: "assistant", content: `\n\n${notice}` };
    return `${dataEvents([
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage },
    ])}data: [DONE]\n\n`;
  }

  #add(piece: Fields): void {
    const call = callOf(piece);
    this.wrote(call.arguments);
    const key = piece.index ?? piece.id;
    const begun = this.#calls.get(key);
    if (begun) begun.arguments += call.arguments;
    else this.#calls.set(key, call);
  }

  #finish(): void {
    this.finished = true;
    for (const call of this.#calls.values()) this.call(call, true);
    this.#calls.clear();
  }
}

export const CHAT: Dialect = {
  toolResults(request) {
    const messages = items(request.messages);
    const turn = messages.findLastIndex(({ role }) => role === "assistant");
    const results = new Map(messages.slice(turn + 1).map((message) => [message.tool_call_id, message]));
    return items(messages[turn]?.tool_calls).flatMap((call) => {
      const answer = results.get(call.id);
      return answer ? [{ ...callOf(call), result: textOf(answer.content), failed: false }] : [];
    });
  },
  prompt: (request) => lastTextOf(items(request.messages).findLast(({ role }) => role === "user")?.content),
  outputLimit: (request) => Math.max(count(request.max_completion_tokens), count(request.max_tokens)),
  limitOutput(request, tokens) {
    if (request.max_tokens) request.max_tokens = tokens;
    if (request.max_completion_tokens || !request.max_tokens) request.max_completion_tokens = tokens;
    return true;
  },
  answers: (request) => count(numberOf(request.n)),
  askForUsage(request) {
    const options = fields(request.stream_options);
    request.stream_options = { ...options, include_usage: true };
    return options.include_usage !== true;
  },
  decoder: (emit) => new ChatDecoder(emit),
};
