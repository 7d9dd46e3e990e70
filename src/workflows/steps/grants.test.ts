import { expect, test } from "vitest";
import { type Allowance, commandGrant, forOwnCode, forStrangersCode } from "./grants.ts";

const allowance: Allowance = { settings: { allow: ["npm"] }, project: {}, identity: "developer" };

test("only the user's own code is run with a private registry's token, and neither has an account on the forge", () => {
  const grant = { allow: ["npm"], mode: "read-only", no_grant: true };
  expect(commandGrant(forOwnCode(allowance))).toEqual({ ...grant, registryTokens: true });
  expect(commandGrant(forStrangersCode(allowance))).toEqual({ ...grant, carry: [] });
});
