import { expect, test, vi } from "vitest";
import stack from "./stack.ts";

vi.mock("../client.ts", () => ({
  place: () => ({}),
  api: (operation: string) => Promise.reject(new Error(operation)),
}));

test.each([
  [{ server: "none" }, "post /stacks"],
  [{ method: "squash" }, "--method is for purser stack merge."],
])("showing a stack with %o comes to %s", async (values, reached) => {
  await expect(stack.run(values as never, [])).rejects.toThrow(reached);
});
