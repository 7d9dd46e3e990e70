import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import type { ForgeClient } from "../../roles/provider.ts";
import { callChat, chatRefusal, tokenRejected } from "../chat/calls.ts";
import { parseJsonReply } from "../forge-calls.ts";
import { API_HOST } from "./manifest.ts";

const MOST_PAGES = 50;

const REJECTED = /^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive)$/;

const FIXES: Record<string, string> = {
  not_in_channel: "Invite the bot to the channel.",
  channel_not_found: "Check the channel, and invite the bot to it.",
  missing_scope: "Give the app the manifest that purser chat manifest prints, and install it again.",
  not_allowed_token_type: "The bot's token starts with xoxb-, and the app-level token with xapp-.",
};

const Envelope = z.object({
  ok: z.boolean(),
  error: z.string().default("no reason"),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

type Arguments = Record<string, string | number | boolean | object | undefined>;

/** Slack's Web API, which answers most errors with status 200. */
export class SlackApi {
  readonly #connection: string;
  readonly #client: ForgeClient;

  constructor(connection: string, client: ForgeClient) {
    this.#connection = connection;
    this.#client = client;
  }

  async call<T>(method: string, given: Arguments, schema: z.ZodType<T>): Promise<T> {
    return (await this.#exchange(method, given)).as(schema);
  }

  /** Undefined when Slack has no such thing. */
  async find<T>(method: string, given: Arguments, schema: z.ZodType<T>): Promise<T | undefined> {
    const answer = await this.#exchange(method, given);
    return answer.error.endsWith("_not_found") ? undefined : answer.as(schema);
  }

  async *pages<T>(method: string, given: Arguments, schema: z.ZodType<T>): AsyncGenerator<T> {
    let cursor: string | undefined;
    for (let page = 0; page === 0 || cursor; page++) {
      if (page === MOST_PAGES) {
        const message = `${this.#connection} has more than ${MOST_PAGES} pages of ${method}, so Purser stopped reading.`;
        throw new Failure({ code: "too-large", message, fix: "Name a channel by its id, or start a new thread." });
      }
      const answer = await this.#exchange(method, { ...given, limit: 200, cursor });
      yield answer.as(schema);
      cursor = answer.cursor;
    }
  }

  /** As a form, which every method takes. Only some take JSON. */
  async #exchange(method: string, given: Arguments) {
    const fields = Object.entries(given).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, typeof value === "object" ? JSON.stringify(value) : String(value)]],
    );
    const call = {
      ...{ method: "POST", url: `https://${API_HOST}/api/${method}`, body: String(new URLSearchParams(fields)) },
      headers: { "content-type": "application/x-www-form-urlencoded" },
    };
    const reply = await callChat(this.#client, call);
    const { ok, error, response_metadata } = parseJsonReply(call, reply, Envelope);
    const as = <T>(schema: z.ZodType<T>) => {
      if (ok) return parseJsonReply(call, reply, schema);
      if (REJECTED.test(error)) throw tokenRejected(this.#connection);
      throw chatRefusal(this.#connection, method, error, FIXES[error] ?? "Look the error up in Slack's reference.");
    };
    return { error, as, cursor: response_metadata?.next_cursor };
  }
}
