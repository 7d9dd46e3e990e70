import { select } from "@clack/prompts";
import { expect, test, vi } from "vitest";
import { choose } from "./prompts.ts";

vi.mock("@clack/prompts", () => ({ select: vi.fn(async ({ options }) => options[0].value) }));

test("a choice is shown without its control characters, and is answered as it was given", async () => {
  const value = "keep\x1b[2K\rpush";
  expect(await choose("Which?", [{ value, label: value }])).toBe(value);
  expect(vi.mocked(select).mock.calls[0]?.[0].options[0]?.label).toBe("keep\ufffd[2K\ufffdpush");
});
