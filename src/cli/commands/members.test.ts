import { expect, test, vi } from "vitest";
import members from "./members.ts";

vi.mock("../client.ts", () => ({ api: (operation: string) => Promise.reject(new Error(operation)) }));

test.each([
  [{}, "delete /members/{login}"],
  [{ forge: "git.example.com" }, "without --forge"],
  [{ forge: "git.example.com", org: true }, "delete /organisations/{name}"],
])("removing with %o comes to %s", async (values, reached) => {
  await expect(members.run(values as never, ["remove", "octocat"])).rejects.toThrow(reached);
});
