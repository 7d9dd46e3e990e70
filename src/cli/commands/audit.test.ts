import { expect, onTestFinished, test, vi } from "vitest";
import audit from "./audit.ts";

vi.mock("../client.ts", () => ({ api: async () => ({ items: [], next: null }) }));

test.each([
  [{}, "Nothing is recorded yet."],
  [{ refused: true }, "Nothing that is recorded matches."],
  [{ refused: true, session: "shop" }, "Nothing that is recorded matches."],
])("an empty list for %o says: %s", async (values, said) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await audit.run(values as never, []);
  expect(write).toHaveBeenCalledWith(expect.stringContaining(said));
});
