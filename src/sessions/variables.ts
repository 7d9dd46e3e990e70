import { Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import { LOOSE_TOKEN_FORM, TOKEN_FORMS } from "../platform/token-forms.ts";
import type { Control } from "./control.ts";

const SECRET_NAME =
  /(^|_)(TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|(API|ACCESS|PRIVATE)_?KEY|KEY|PAT|CREDENTIALS?|AUTH)(_|$)/i;

/** Names that hold such a word, and say where a secret is or are meant to be seen. */
const HARMLESS_NAME = /(^|_)PUBLI(C|SHABLE)_|_(FILE|PATH|DIR|ID|NAME|URL|HOST|SOCK)$/i;

const SECRET_VALUE = [
  ...TOKEN_FORMS,
  LOOSE_TOKEN_FORM,
  /PRIVATE KEY-----/,
  // A password in an address. One for a database on this machine is no news.
  /:\/\/[^\s/:@]*:[^\s/@]+@(?!(localhost|127\.0\.0\.1)([:/]|$))/,
];

export function looksLikeCredential(name: string, value: string): boolean {
  const byName = SECRET_NAME.test(name) && !HARMLESS_NAME.test(name) && /^[^\s/]\S{7,}$/.test(value);
  return byName || SECRET_VALUE.some((pattern) => pattern.test(value));
}

/** The values of `NAME=VALUE`, and of each `NAME` that is set in `env`. */
export function namedVariables(variables: string[], env: Environment): Record<string, string> {
  return Object.fromEntries(
    variables.flatMap((variable) => {
      const mark = variable.indexOf("=");
      const value = mark === -1 ? env[variable] : variable.slice(mark + 1);
      return value === undefined ? [] : [[mark === -1 ? variable : variable.slice(0, mark), value]];
    }),
  );
}

/** Refuses a credential that Purser holds. Returns a warning for each value that looks like some other. */
export async function screenVariables(control: Control, id: string, values: Record<string, string>): Promise<string[]> {
  if (Object.keys(values).length === 0) return [];
  const held = await control.heldAmong(id, values);
  if (held) {
    throw new Failure({
      code: "variable-holds-credential",
      message: `${held.variable} holds your credential for ${held.connection}, and no real credential may enter a session.`,
      fix: `Leave out --env ${held.variable}. With ${held.flag}, tools get a sealed value that works in its place.`,
    });
  }
  return Object.entries(values)
    .filter(([name, value]) => looksLikeCredential(name, value))
    .map(
      ([name]) =>
        `${name} looks like a credential, and everything in the session can read it. A connector would keep it outside: see docs/configuration.md#connectors.`,
    );
}
