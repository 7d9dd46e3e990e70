import { TOKEN_FORMS } from "../../platform/token-forms.ts";
import { oneOf, windowsOf } from "./match.ts";
import { wordsOf } from "./source/words.ts";

const TOKEN = oneOf(/\b(?:Bearer|Basic) (?=[\w.+/-]{0,60}\d)[\w.+/-]{20,}/g, ...TOKEN_FORMS);
const IN_ADDRESS = /:\/\/[^\s/:@"']{0,80}:([^\s/@"']{3,200})@(?!localhost\b|127\.0\.0\.1)/g;

const SECRET_WORD = /secret|token|pass|pwd|key|credential|auth/i;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{3,80})["'\]]{0,2}(?:(?:: ?| )&?[Ss]tr(?:ing)?|\[\])?(?:\s{0,40}(?::=|=>|[:=])\s{0,9}|"?,? (?:value=)?(?=["'])|[(>])(?=(?:[bu@]?(["'`]))?([^\s"'`;<]{6,200})(.?))/g;
const SECRET_NAME =
  /(?:^| )(?:secret|token|pass(?:word|wd|phrase)?|pwd|credentials?|apikey|auth|(?:api|access|private|secret|signing|encryption|master|account|license|app|hmac) key(?: base)?)(?: value| prod| live)?$/;
const NOT_SECRET_NAME = /\b(?:public|publishable|page|next|cancel|cancellation|[be]os|pad|unk|csrf|xsrf)\b/;

const PLACEHOLDER = /x{5}|0{12}|\*{3}|\.{3}|…|your|placeholder|redacted|change[-_]?(?:me|it|this)|replace|[-_]here$/i;
const MADE_UP =
  /example|sample|dummy|fake|mock|test|todo|^(?:my|the|some)?[-_]?(?:pass(?:word|wd)?|secret|token|pwd)$/i;
/** A variable, a template, a path or an address: it says where the secret is. */
const REFERENCE =
  /^[$%{<@/~.#[(\\:^-]|\$[{(]|[{%][{s(]|#\{|:\/\/|^(?:env|vault|arn|ENC)\b|\.(?:json|pem|key|txt|ya?ml)$/;
const PLAIN_WORDS =
  /^(?:[A-Z]?[a-z]{1,20}\d{0,3}|[A-Z]{1,20}\d{0,3})(?:[-_.:/]+(?:[A-Za-z]{1,20}\d{0,3}))+$|^[A-Za-z]+$/;

function isRandom(value: string): boolean {
  const mixed = /\d/.test(value) ? /[a-z]/i.test(value) : (value.match(/[a-z][A-Z]/g)?.length ?? 0) > value.length / 5;
  return value.length >= 16 && mixed && (!/\d/.test(value) || !PLAIN_WORDS.test(value));
}

const isLiteral = (value: string) => !REFERENCE.test(value) && !PLACEHOLDER.test(value);

/** `quoted`: a bare word is a variable here. `doubtful`: made-up values are usual here, so only a random one counts. */
interface Setting {
  quoted: boolean;
  doubtful: boolean;
}

function assignsSecret(text: string, { quoted, doubtful }: Setting): boolean {
  if (!SECRET_WORD.test(text)) return false;
  for (const [, name = "", quote, value = "", end] of text.matchAll(ASSIGNMENT)) {
    if (!SECRET_WORD.test(name)) continue;
    const words = wordsOf(name).join(" ");
    if (!SECRET_NAME.test(words) || NOT_SECRET_NAME.test(words) || !isLiteral(value)) continue;
    // In a program, a bare value counts only inside a connection string or an address.
    if (quote ? end !== quote && value.length < 200 : /[([{]/.test(value) || (quoted && !text.includes(`;${name}=`)))
      continue;
    if (isRandom(value) && !(doubtful && MADE_UP.test(value) && /[-_]/.test(value))) return true;
    if (doubtful || MADE_UP.test(value)) continue;
    if (/\d/.test(value) && /[a-z]/i.test(value) && (/pass|pwd| secret/.test(words) || !PLAIN_WORDS.test(value)))
      return true;
    if (
      /(?:password|passwd|passphrase|secret(?: key)?)$/.test(words) &&
      /^[a-z-]{10,}$/.test(value) &&
      !value.replaceAll("-", "").includes(words.replaceAll(" ", "")) &&
      !/password/.test(value)
    )
      return true;
  }
  return false;
}

/** Whether text holds what looks like a credential. */
export function holdsSecret(text: string, setting: Setting = { quoted: false, doubtful: false }): boolean {
  const isPassword = (value = "") =>
    isLiteral(value) && !MADE_UP.test(value) && (!setting.doubtful || /\d/.test(value));
  return (
    text.length >= 12 &&
    windowsOf(text).some(
      (window) =>
        window.match(TOKEN)?.some((token) => !PLACEHOLDER.test(token)) ||
        (window.includes("@") && [...window.matchAll(IN_ADDRESS)].some(([, password]) => isPassword(password))) ||
        assignsSecret(window, setting),
    )
  );
}
