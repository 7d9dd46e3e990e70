import { expect, test } from "vitest";
import { FLUSH, packet } from "../../git/pkt-line.ts";
import { Failure } from "../../platform/failure.ts";
import { describeByProtocol } from "./advertisement.ts";

const REFS = Buffer.concat([packet(`${"1".repeat(40)} HEAD\0symref=HEAD:refs/heads/main\n`), FLUSH]);
const answer =
  (status: number, body: Buffer | string = "") =>
  async () => ({ status, headers: {}, body: Buffer.from(body) });
const silence = () => Promise.reject(new Failure({ code: "unreachable", message: "No answer.", fix: "" }));

function describe(toStrangers, toUser = answer(200, REFS)) {
  const client = ({ anonymous }) => (anonymous ? toStrangers() : toUser());
  return describeByProtocol(client, { id: "git.test", basePath: "" }, "app");
}

test.each([
  ["its refs", answer(200, REFS), "public"],
  ["a refusal", answer(401), "private"],
  ["a sign-in page", answer(200, "<html>"), "private"],
])("a repository that gives strangers %s", async (_what, toStrangers, visibility) => {
  expect(await describe(toStrangers)).toEqual({ defaultBranch: "main", visibility });
});

test.each([
  [answer(503), "status 503"],
  [answer(429), "is limiting requests"],
  [silence, "No answer"],
])("a server in trouble makes a repository neither private nor missing: %#", async (trouble, said) => {
  await expect(describe(trouble)).rejects.toThrow(said);
  await expect(describe(answer(401), trouble)).rejects.toThrow(said);
});
