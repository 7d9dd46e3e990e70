import { expect, onTestFinished, test, vi } from "vitest";
import stop from "./stop.ts";

vi.mock("../client.ts", () => ({ api: async () => ({ unanswered: true }) }));

test("a script can tell a node that has not answered from a session that had ended", async () => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await stop.run({ json: true } as never, ["shop"]);
  expect(JSON.parse(String(write.mock.calls[0]?.[0]))).toEqual({ name: "shop", unanswered: true });
});
