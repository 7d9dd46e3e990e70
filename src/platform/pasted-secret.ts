import { usageFailure } from "./failure.ts";
import { SAVE_AS_UTF8 } from "./text.ts";

/** As in a line copied from an .env file, a shell's history or a header. Base64 can end in `=`, so a value must follow. */
const LABEL =
  /^(?:export\s+|\$env:)?[A-Z][A-Z\d_]*(?:TOKEN|KEY|SECRET|PAT)\s*=\s*(?=[^=])|^(?:Authorization:\s*)?Bearer\s+/;

const QUOTED = /^(?:"(.*)"|'(.*)'|`(.*)`|“(.*)”|‘(.*)’)$/s;

/** A secret without what comes along when one is copied: a line's end, invisible marks, quotes or its variable's name. */
export function bareSecret(pasted: string): string {
  if (pasted.includes("\0")) throw usageFailure("The secret is not UTF-8 text.", SAVE_AS_UTF8);
  const value = pasted
    .replace(/\p{Cf}/gu, "")
    .trim()
    .replace(LABEL, "");
  return (QUOTED.exec(value)?.slice(1).join("") ?? value).trim();
}
