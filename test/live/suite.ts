import { beforeAll, describe, test } from "vitest";
import { forgeContract } from "../contracts/forge.ts";
import { bind } from "./binding.ts";
import { type Fixture, openFixture } from "./fixture.ts";
import { lifecycle } from "./lifecycle.ts";

let world: Fixture;
beforeAll(async () => {
  world = await openFixture(await bind(process.env));
});

describe("the contract", () => forgeContract(() => world));

test("a session's work is refused what it should be, and merged once it is ready and approved", () => lifecycle(world));
