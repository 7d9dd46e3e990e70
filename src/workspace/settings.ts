import type { Setting } from "../git/run.ts";
import type { Environment } from "../platform/paths.ts";

export interface Remote {
  name: string;
  url: string;
  pushUrl?: string;
}

export interface Identity {
  name?: string;
  email?: string;
}

/** Facts about a repository that name no program, no file and no secret. Every other setting is left behind. */
const HARMLESS = [
  /^core\.(autocrlf|eol|filemode|sparsecheckout|sparsecheckoutcone|commentchar|whitespace)$/,
  /^(index\.sparse|extensions\.partialclone|init\.defaultbranch|merge\.conflictstyle)$/,
  /^(pull\.(rebase|ff)|push\.(default|autosetupremote)|submodule\.active)$/,
  /^remote\..+\.(fetch|tagopt|promisor|partialclonefilter|gh-resolved)$/,
  /^branch\..+\.(merge|rebase)$/,
  /^submodule\..+\.(active|branch|ignore)$/,
];

/** These hold a remote's name or a URL. */
const ADDRESSES = /^(branch\..+\.(remote|pushremote)|remote\.pushdefault|submodule\..+\.url)$/;

/** Reads the output of `git config --list -z`. A key without a value means true. */
export function parseSettings(output: string): Setting[] {
  return output
    .split("\0")
    .slice(0, -1)
    .map((entry) => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    });
}

export function settingOf(settings: Setting[], key: string): string | undefined {
  return settings.findLast(([name]) => name === key)?.[1];
}

export function isOn(settings: Setting[], key: string): boolean {
  return /^(true|yes|on|1)$/i.test(settingOf(settings, key) ?? "");
}

/** The middle part and the value of every `section.NAME.key`. */
export function subsections(settings: Setting[], section: string, key: string): [name: string, value: string][] {
  const pattern = new RegExp(`^${section}\\.(.+)\\.(?:${key})$`);
  return settings.flatMap(([name, value]) => {
    const match = pattern.exec(name)?.[1];
    return match === undefined ? [] : [[match, value]];
  });
}

/** Over HTTP a token often stands in the user's place or in the query, so both go. SSH needs its user. */
export function withoutSecrets(url: string): string {
  const parts = /^(.*?([a-z][a-z0-9+.-]*):\/\/)(?:([^/]*|[^/:]*:(?!\d+\/).*)@)?(.*)$/is.exec(url);
  if (!parts) return url;
  const [, start = "", scheme = "", userinfo = "", rest = ""] = parts;
  if (scheme === "file") return url;
  const user = /ssh/i.test(scheme) && userinfo ? `${userinfo.split(":")[0]}@` : "";
  return start + user + rest.replace(/[?#].*/s, "");
}

function rewritten(settings: Setting[], rule: "insteadof" | "pushinsteadof", url: string): string | undefined {
  const [longest] = subsections(settings, "url", rule)
    .filter(([, prefix]) => url.startsWith(prefix))
    .sort((a, b) => b[1].length - a[1].length);
  return longest && longest[0] + url.slice(longest[1].length);
}

function effectiveUrl(settings: Setting[], url: string): string {
  return withoutSecrets(rewritten(settings, "insteadof", url) ?? url);
}

export function remotesOf(settings: Setting[]): Remote[] {
  const pushUrls = subsections(settings, "remote", "pushurl");
  const byName = Map.groupBy(subsections(settings, "remote", "url"), ([name]) => name);
  return [...byName].map(([name, urls]) => {
    const written = urls[0]?.[1] ?? "";
    const url = effectiveUrl(settings, written);
    const explicit = pushUrls.find(([remote]) => remote === name)?.[1];
    const pushUrl = explicit
      ? effectiveUrl(settings, explicit)
      : withoutSecrets(rewritten(settings, "pushinsteadof", written) ?? url);
    return pushUrl === url ? { name, url } : { name, url, pushUrl };
  });
}

export function workbenchRemoteOf(settings: Setting[], branch: string | undefined): string | undefined {
  const names = remotesOf(settings).map(({ name }) => name);
  return [
    branch && settingOf(settings, `branch.${branch}.pushremote`),
    settingOf(settings, "remote.pushdefault"),
    "origin",
    branch && settingOf(settings, `branch.${branch}.remote`),
    names.length === 1 ? names[0] : undefined,
  ].find((name) => name !== undefined && names.includes(name));
}

export function identityOf(settings: Setting[], env: Environment): Identity {
  const configured = (key: string) => settingOf(settings, `author.${key}`) || settingOf(settings, `user.${key}`);
  const name = env.GIT_AUTHOR_NAME || configured("name");
  const email = env.GIT_AUTHOR_EMAIL || configured("email") || env.EMAIL;
  return { ...(name && { name }), ...(email && { email }) };
}

/** The settings that a working copy gets in place of the user's. */
export function portableSettings(settings: Setting[], env: Environment): Setting[] {
  const remotes = remotesOf(settings).flatMap(({ name, url, pushUrl }): Setting[] => [
    [`remote.${name}.url`, url],
    ...(pushUrl ? [[`remote.${name}.pushurl`, pushUrl] satisfies Setting] : []),
  ]);
  const identity = Object.entries(identityOf(settings, env)).map(([key, value]): Setting => [`user.${key}`, value]);
  const facts = settings.flatMap(([key, value]): Setting[] => {
    if (ADDRESSES.test(key)) return [[key, effectiveUrl(settings, value)]];
    if (!HARMLESS.some((pattern) => pattern.test(key))) return [];
    // After a filtered fetch from a URL, git uses that URL as the name of a remote.
    const plainKey = key.replace(/(?<=^remote\.).+(?=\.\w+$)/, withoutSecrets);
    return [[plainKey, key === "extensions.partialclone" ? withoutSecrets(value) : value]];
  });
  return [...remotes, ...identity, ...facts];
}

/** The text of a repository's `config` file. */
export function configText(objectFormat: string, settings: Setting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\n")}"`;
  const format: Setting[] = objectFormat === "sha1" ? [] : [["extensions.objectformat", objectFormat]];
  const extended = [...format, ...settings].some(([key]) => /^extensions\.|\.promisor$/.test(key));
  const all: Setting[] = [["core.repositoryformatversion", extended ? "1" : "0"], ...format, ...settings];
  const sections = Map.groupBy(all, ([key]) => key.slice(0, key.lastIndexOf(".")));
  return [...sections]
    .map(([section, entries]) => {
      const header = section.replace(/\.(.*)/s, (_, name: string) => ` ${quoted(name)}`);
      const lines = entries.map(([key, value]) => `\t${key.slice(section.length + 1)} = ${quoted(value)}\n`);
      return `[${header}]\n${lines.join("")}`;
    })
    .join("");
}
