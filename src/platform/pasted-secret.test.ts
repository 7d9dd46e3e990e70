import { expect, test } from "vitest";
import { bareSecret } from "./pasted-secret.ts";

test.each([
  "t0k-en_1\r\n",
  "\ufefft0k-en_1",
  " t0k-en_1\u200b\u00a0",
  '"t0k-en_1" \r\n',
  "'t0k-en_1'",
  "“t0k-en_1”",
  "`t0k-en_1`",
  "GITEA_TOKEN=t0k-en_1",
  'export ANTHROPIC_API_KEY="t0k-en_1"',
  "$env:GH_TOKEN = 't0k-en_1'",
  "Authorization: Bearer t0k-en_1",
])("%j holds the token", (pasted) => {
  expect(bareSecret(pasted)).toBe("t0k-en_1");
});

test.each(["QUJDKEY=", "QUJDKEY==", "user=name", "it's", '"half', "correct horse"])("%j is left as it is", (secret) => {
  expect(bareSecret(secret)).toBe(secret);
});

test("UTF-16 is named as the cause", () => {
  expect(() => bareSecret(Buffer.from("\ufefft0k-en_1", "utf16le").toString())).toThrow("not UTF-8");
});
