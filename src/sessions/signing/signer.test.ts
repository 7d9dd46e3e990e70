import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { signOnHost } from "./signer.ts";

test.each([
  [
    "[GNUPG:] KEY_CONSIDERED AB12 2\ngpg: signing failed: No pinentry\n[GNUPG:] FAILURE sign 85\n",
    /^The user's key did not sign: gpg: signing failed: No pinentry\.$/,
  ],
  ["", /gpg failed\.$/],
])("a failure to sign gives the program's reason without its status lines: %j", async (said, message) => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "signer-"));
  const program = join(folder.path, "gpg");
  writeFileSync(program, `#!/bin/sh\nprintf '${said}' >&2\nexit 2\n`, { mode: 0o755 });
  const signer = { signing: { format: "openpgp", program, key: "AB12" }, env: {}, scratch: folder.path };
  await expect(signOnHost(signer, Buffer.from("payload"))).rejects.toMatchObject({
    problem: { message: expect.stringMatching(message) },
  });
});
