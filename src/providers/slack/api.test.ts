import { expect, test } from "vitest";
import { z } from "zod";
import { SlackApi } from "./api.ts";

test("a list that is too long to read fails, and does not pass for whole", async () => {
  const body = Buffer.from(JSON.stringify({ ok: true, response_metadata: { next_cursor: "more" } }));
  const api = new SlackApi("acme.slack.com", async () => ({ status: 200, headers: {}, body }));
  await expect(Array.fromAsync(api.pages("conversations.list", {}, z.object({})))).rejects.toThrow("stopped reading");
});
