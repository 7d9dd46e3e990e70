import { join } from "node:path";
import { parse } from "ini";
import { connectionOfRegistry } from "../../../policy/registries.ts";
import type { Secret } from "../../../roles/provider.ts";
import { lines, pickJson, type Tool, type UserTools } from "./tool.ts";

const NAMES_REGISTRY = /^(@[\w.~-]+:)?registry$/;

type Settings = Map<string, string>;

const textual = (values: object) =>
  Object.entries(values).filter((entry): entry is [string, string] => typeof entry[1] === "string");

const registriesIn = (settings: Iterable<[string, string]>) =>
  [...settings].filter(([name]) => NAMES_REGISTRY.test(name));

/** npm never prints a token, so those are read from the files that it names. */
function storedSettings(user: UserTools, files: string[]): Settings {
  const expand = (text: string) => text.replace(/\$\{([^${}?]+)\??\}/g, (_, name: string) => user.env[name] ?? "");
  const stored = files.flatMap((file) => textual(parse(user.text(file))));
  const variables = textual(user.env).flatMap(([name, value]): [string, string][] =>
    /^npm_config_\/\//i.test(name) ? [[name.slice("npm_config_".length), value]] : [],
  );
  return new Map([...stored, ...variables].map(([name, value]) => [expand(name), expand(value)]));
}

/** As npm does, it takes the entry with the longest path that leads to this address. */
function secretFor(settings: Settings, address: string): Secret | undefined {
  const url = URL.parse(address);
  const decoded = (text: string) => Buffer.from(text, "base64").toString();
  let place = url ? `//${url.host}${url.pathname.replace(/\/*$/, "/")}` : "";
  for (; place.length > "//".length; place = place.replace(/([^/]+|\/)$/, "")) {
    const [token, pair, password] = ["_authToken", "_auth", "_password"].map((key) => settings.get(`${place}:${key}`));
    if (token) return { token };
    const [login = "", ...rest] = decoded(pair ?? "").split(":");
    if (pair) return rest.join(":") ? { login, token: rest.join(":") } : { login: "", token: login };
    if (password) return { login: settings.get(`${place}:username`), token: decoded(password) };
  }
  return undefined;
}

/** pnpm, Yarn 1 and Bun read the same file. */
export const npm: Tool = {
  marks: /^(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/,
  installsTo: "node_modules",
  projectSettings: {
    path: /(^|\/)\.npmrc$/,
    addresses: (text) => registriesIn(textual(parse(text))).map(([, address]) => address),
  },

  async read(user) {
    const own = user.env.NPM_CONFIG_USERCONFIG ?? user.env.npm_config_userconfig ?? join(user.home, ".npmrc");
    const ofPnpm = ["rc", "auth.ini"].map((name) => join(user.configHome, "pnpm", name));
    const question = { args: () => ["config", "list", "--json"], dependsOn: [own, ...ofPnpm], pick: pickJson };
    const told = new Map(textual(JSON.parse(await user.ask(["npm", "pnpm"], question))));
    const stored = storedSettings(user, [told.get("globalconfig") ?? "", ...ofPnpm, told.get("userconfig") ?? own]);
    // An address that holds a password is left out of what npm prints.
    const named = new Map([...registriesIn(stored), ...registriesIn(told)]);
    return {
      registries: [...named].map(([name, address]) => ({ address, names: [name], secret: secretFor(stored, address) })),
      secretFor: (url) => secretFor(stored, url),
      keptForMore: (url) =>
        ![...stored.keys()].some((key) => key.replace(/\/?:\w+$/, "/") === url.replace(/^\w+:/, "")),
    };
  },

  write: (registries, sealedFor) => ({
    ".npmrc": lines([
      ...registries.flatMap(({ names, url }) => names.map((name): [string, string] => [name, url])),
      ...registries
        .filter(({ signedIn }) => signedIn)
        .map((each): [string, string] => [`//${connectionOfRegistry(each.url)}:_authToken`, sealedFor(each)]),
    ]),
  }),
};
