import { expect, test } from "vitest";
import { route } from "../../routing/route.ts";
import { asksForCommits, orderIn } from "./assignment.ts";

test.each([
  ["why is the total too low?", "#7", undefined],
  ["is #12 ready?", "#7", undefined],
  ["fix the failing checks", "#7", undefined],
  ["add a test and merge it", "#7", undefined],
  ["don't merge it", "#7", undefined],
  ["summarize this thread", "#7", undefined],
  ["look at this error: failed to update index", "#7", undefined],
  ["merge it", undefined, undefined],
  ["merge it", "!7", "merge !7"],
  ["review it", "#7", "review #7"],
  ["fix #12", "#7", "fix #12"],
  ["change the button's colour from #333 to #555555", "#7", undefined],
  ["make the heading #007", "#7", undefined],
  ["fix the total of order #4521", "#7", undefined],
  ["fix the border colour in #333", "#7", "fix #333"],
  ["the background looks right, merge #333", "#7", "merge #333"],
  ["implement #4", undefined, "implement #4"],
])("%j, where the thread's change is %s, orders %s", (text, change, wanted) => {
  const order = orderIn(text, route(text), change);
  expect(order && `${order.workflow} ${order.target}`).toBe(wanted);
});

test.each([
  ["add a line to the README too", true],
  ["the cart's total skips the first item. Please fix it", true],
  ["add a test and merge it", true],
  ["why is the total too low?", false],
  ["don't push anything, just fix it locally", false],
  ["file a bug for this", false],
  ["write a PRD for the new cart", false],
  ["triage the open issues", false],
  ["merge it", false],
])("promise 7: whether %j asks for commits is %s", (text, wanted) => {
  expect(asksForCommits(route(text))).toBe(wanted);
});
