import { isTable } from "../home-files.ts";
import { looksLikeCredential } from "../variables.ts";

const LEFT_OUT = "left-out-by-purser";

const SECRET_NAME =
  /TOKEN(?![SI])|SECRET|PASS(WORD|WD|PHRASE)|(API|ACCESS|PRIVATE)_?KEY|_KEY$|(^|_)(PASS|PAT|PWD(?<=_PWD)|AUTH|AUTHORIZATION|BEARER|COOKIE|CREDENTIALS?|DSN)$/;

/** Such a name says where a secret is, or how many tokens a model gets. */
const HARMLESS_NAME = /_(FILE|PATH|DIR|SOCK|VAR|LIMIT|BUDGET|URL|TTL|MS)$|^ENV_KEY$/;

/** Tables whose keys are variables or headers. */
const BLOCKS = /^(env|environment|set|(http_)?headers|query_params)$/;

/** Settings whose values are long and random, and no secret. */
const IDENTIFIER = /hash|sha|version|revision|path|location|model|source|^ref$/i;

/** The host's way to the network, which would cut a session off from its own. */
const HOST_ONLY = /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/i;

const ONLY_A_REFERENCE = /^(\w+ )?(\$\{\w+(:-)?\}|\$[A-Z_][A-Z\d_]*|\{env:\w+\})$/;
const PRIVATE_KEY = /PRIVATE KEY( BLOCK)?-----\s*(\\n)?[\w+/:-]{9}/;
const WORD = /[^\s"'`<>()[\]{},;\\]+/g;

/** `NAME=value`, `"name": "value"`, `--name value` and `set -x NAME value`. */
const NAMED_VALUE =
  /(?<![\w-])(?:(--[\w-]{2,60}|set (?:-\w+ )+\w{2,60})[ =]|([\w-]{2,60})["']?\s?[:=]\s?)\s?["']?(?:(?:Bearer|Basic|token) )?(?=([^\s"'`<>(){},;&\\]+))/gi;

const SETS_VARIABLE = /^\s*(?:(?:export|declare|typeset|readonly)(?: -\w+)* )?(\w+)=|^\s*set (?:-\w+ )+(\w+) /;

/** Nothing follows the value, and the value ends on this line, so the line can go without breaking those around it. */
const WHOLE_STATEMENT = /^(?:[^"'\\;&|(){}]|"[^"\\]*"|'[^']*'|\$\([^()]*\)|\$\{\w+\})*$/;

export function isSecretName(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, "_").toUpperCase();
  return SECRET_NAME.test(words) && !HARMLESS_NAME.test(words);
}

/** As random as a token, and not a path or a pinned version. */
function isOpaque(word: string): boolean {
  if (/^[\w-]*=?[~.$]*\w*\/(?!\/)[\w.@-]+\//.test(word) && /^([\w-]+=)?[/~.$]/.test(word)) return false;
  const unpinned = word.replace(/(@|#|sha256:)[\da-f]{40,64}$/, "");
  const runs = unpinned.match(/[A-Za-z\d]{16,}/g) ?? [];
  return (
    runs.some((run) => /\d/.test(run) && /[a-z]/i.test(run)) || /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(word)
  );
}

/** Manuals are full of examples such as `sk-xxxx`, and a real token has a digit. */
const isKnownForm = (word: string) => /\d|:\/\//.test(word) && looksLikeCredential("", word);

/**
 * Replaces the credentials in one line. `strict` is for settings, where a value is far more likely to be a real one than
 * in prose or code: anything under a secret's name goes, and so does anything that looks random.
 */
export function redactLine(line: string, strict: boolean, mask = LEFT_OUT): string {
  const named = [...line.matchAll(NAMED_VALUE)].flatMap(([, flag, name, value = ""]) => {
    const literal = strict ? !/^([$~/-]|\d{1,5}$|true$|false$)/.test(value) : isOpaque(value);
    return literal && isSecretName(flag ?? name ?? "") ? [value] : [];
  });
  const worded = line.replace(WORD, (word) => (isKnownForm(word) || (strict && isOpaque(word)) ? mask : word));
  return named.reduce((text, value) => text.replaceAll(value, mask), worded);
}

export interface Redacted {
  /** Undefined when nothing of it may come. */
  text: string | undefined;
  /** Line numbers, from 1. */
  lines: number[];
}

/** `sessionSets` is given for a shell's start-up file, which must not replace those variables. */
export function redactText(text: string, sessionSets?: (name: string) => boolean): Redacted {
  const key = PRIVATE_KEY.exec(text);
  if (key) return { text: undefined, lines: [text.slice(0, key.index).split("\n").length] };
  if (!sessionSets && !/[A-Za-z\d]{16}|-[\da-f]{12}/.test(text) && !looksLikeCredential("", text))
    return { text, lines: [] };
  const lines: number[] = [];
  const kept = text.split("\n").map((line, index, all) => {
    const [, plain, fish] = (sessionSets && SETS_VARIABLE.exec(line)) || [];
    const variable = plain ?? fish;
    const redacted = redactLine(line, sessionSets !== undefined);
    const secret = redacted !== line || (variable !== undefined && isSecretName(variable));
    const unwanted = variable !== undefined && (secret || HOST_ONLY.test(variable) || sessionSets?.(variable));
    const removable = unwanted && WHOLE_STATEMENT.test(line) && !all[index - 1]?.endsWith("\\");
    if (secret && (removable || redacted !== line)) lines.push(index + 1);
    return removable ? `true # ${variable} was left out by Purser` : redacted;
  });
  return { text: kept.join("\n"), lines };
}

/** Whether a variable, header or setting holds a credential itself, as opposed to naming one. */
export function holdsSecret(name: string, value: unknown): boolean {
  if (typeof value !== "string" || value === "" || ONLY_A_REFERENCE.test(value)) return false;
  const plain = /^(\d{1,5}|true|false)$/.test(value);
  return (isSecretName(name) && !plain) || PRIVATE_KEY.test(value) || redactLine(value, true) !== value;
}

/** A copy of parsed settings without their credentials. `found` is told the key of each. */
export function redactTree(value: unknown, found: (key: string) => void, keys: string[] = []): unknown {
  const [name = "", parent = ""] = keys.toReversed();
  if (Array.isArray(value)) {
    const afterFlag = (index: number) =>
      /^--[\w-]+$/.test(`${value[index - 1]}`) && holdsSecret(value[index - 1], value[index]);
    return value.map((each, index) => {
      if (each === null) return each;
      if (!afterFlag(index) || `${each}`.startsWith("-")) return redactTree(each, found, keys) ?? LEFT_OUT;
      found(keys.join("."));
      return LEFT_OUT;
    });
  }
  if (isTable(value)) {
    const entries = Object.entries(value).map(([key, each]) => [key, redactTree(each, found, [...keys, key])]);
    return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
  }
  const inBlock = BLOCKS.test(parent);
  if (inBlock && HOST_ONLY.test(name)) return undefined;
  if (typeof value !== "string") return value;
  const whole = ((inBlock || isSecretName(name)) && holdsSecret(name, value)) || PRIVATE_KEY.test(value);
  const redacted = whole ? undefined : redactLine(value, !IDENTIFIER.test(name));
  if (redacted !== value) found(keys.join("."));
  return redacted;
}
