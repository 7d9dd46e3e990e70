import { allInput, Decoder, type Dialect, dataEvents, splitUsage } from "./dialect.ts";
import type { ToolCall, Usage } from "./events.ts";
import { count, type Fields, fields, items, lastTextOf, numberOf, text } from "./json.ts";

const callOf = (call: Fields): ToolCall => ({
  id: text(call.id),
  name: text(call.name),
  arguments: JSON.stringify(call.args ?? {}),
});

/** Google's servers take each name in either spelling. */
const configOf = (request: Fields) => fields(request.generationConfig ?? request.generation_config);

class GeminiDecoder extends Decoder {
  event(data: Fields): void {
    for (const candidate of items(data.candidates)) {
      for (const part of items(fields(candidate.content).parts)) {
        this.say(part.thought ? "reasoning" : "text", part.text);
        if (part.functionCall) this.call(callOf(fields(part.functionCall)));
      }
      if (candidate.finishReason) this.finished = true;
    }
    if (fields(data.promptFeedback).blockReason) this.finished = true;
    if (data.error) this.fail(data.error);
    if (!data.usageMetadata) return;
    const usage = fields(data.usageMetadata);
    const input = count(usage.promptTokenCount) + count(usage.toolUsePromptTokenCount);
    const output = count(usage.candidatesTokenCount) + count(usage.thoughtsTokenCount);
    this.used(splitUsage(input, output, usage.cachedContentTokenCount), usage);
  }

  whole(body: Fields): void {
    this.event(body);
    this.finished = true;
  }

  closing(notice: string, usage: Usage, modelVersion: string): string {
    const content = { role: "model", parts: [{ text: `\n\n${notice}` }] };
    const usageMetadata = {
      promptTokenCount: allInput(usage),
      candidatesTokenCount: usage.output,
      totalTokenCount: allInput(usage) + usage.output,
    };
    return dataEvents([{ candidates: [{ index: 0, content, finishReason: "STOP" }], usageMetadata, modelVersion }]);
  }
}

export const GEMINI: Dialect = {
  toolResults(request) {
    const contents = items(request.contents);
    const turn = contents.findLastIndex(({ role }) => role === "model");
    const calls = items(contents[turn]?.parts).flatMap((part) => items(part.functionCall));
    const answers = contents
      .slice(turn + 1)
      .flatMap(({ parts }) => items(parts).flatMap((part) => items(part.functionResponse)));
    // Calls need have no ids, and are answered in order.
    return calls.slice(0, answers.length).map((call, index) => {
      const response = fields(answers[index]?.response);
      const result = text(response.output) || text(response.error) || JSON.stringify(response);
      return { ...callOf(call), result, failed: response.error !== undefined };
    });
  },
  prompt: (request) => lastTextOf(items(request.contents).findLast(({ role }) => role !== "model")?.parts),
  outputLimit: (request) => count(configOf(request).maxOutputTokens ?? configOf(request).max_output_tokens),
  limitOutput(request, tokens) {
    request.generationConfig = { ...configOf(request), max_output_tokens: undefined, maxOutputTokens: tokens };
    request.generation_config = undefined;
    return true;
  },
  answers: (request) => count(numberOf(configOf(request).candidateCount ?? configOf(request).candidate_count)),
  decoder: (emit) => new GeminiDecoder(emit),
};
