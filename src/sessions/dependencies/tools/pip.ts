import { join } from "node:path";
import { hostOfRegistry, isSecure } from "../../../policy/registries.ts";
import { netrcSecret } from "./netrc.ts";
import { lines, type Tool } from "./tool.ts";

const PROGRAMS: [string, string] = ["pip", "pip3"];

/** From the weakest to the strongest. */
const SECTIONS = ["global", "install", ":env:"];

function wordsOf(listing: string, key: string): string[] {
  const values = SECTIONS.map((section) => new RegExp(`^${section}\\.${key}='(.*)'$`, "m").exec(listing)?.[1]);
  return (values.findLast((value) => value !== undefined) ?? "").split(/\s+|\\n/).filter(Boolean);
}

export const pip: Tool = {
  marks: /^(pyproject\.toml|requirements[\w.-]*\.txt|uv\.lock|poetry\.lock|Pipfile\.lock|pdm\.lock|pylock\.toml)$/,
  installsTo: ".venv",
  projectSettings: {
    path: /(^|\/)requirements[\w.-]*\.txt$/,
    addresses: (text) => text.match(/(?<=^\s{0,8}(-i|--(extra-)?index-url)[ =])\S+/gm) ?? [],
  },

  async read(user) {
    const files = [join(user.configHome, "pip/pip.conf"), join(user.home, ".pip/pip.conf"), "/etc/pip.conf"];
    const dependsOn = [...files, user.env.PIP_CONFIG_FILE ?? ""];
    const listing = await user.ask(PROGRAMS, { args: () => ["config", "list"], dependsOn, pick: (output) => output });
    const index =
      wordsOf(listing, "index-url")[0] ??
      // Its help is the one place where pip states its default.
      (await user.ask(PROGRAMS, {
        args: () => ["download", "--help"],
        dependsOn,
        env: () => ({ COLUMNS: "1000" }),
        pick: (output) => /--index-url <url>[^(]*\(default:?\s+(\S+?)\)/.exec(output)?.[1],
      }));
    const named = (name: string) => (address: string) => ({
      address,
      names: [name],
      secret: netrcSecret(user, address),
    });
    return {
      registries: [named("index-url")(index), ...wordsOf(listing, "extra-index-url").map(named("extra-index-url"))],
    };
  },

  write(registries) {
    const called = (name: string) => registries.filter(({ names }) => names.includes(name)).map(({ url }) => url);
    const plain = registries
      .filter((each) => !isSecure(each))
      .map(({ url }) => hostOfRegistry(url).replace(/:80$/, ""));
    const settings: [string, string][] = [
      ["index-url", called("index-url").join(" ")],
      ["extra-index-url", called("extra-index-url").join(" ")],
      ["trusted-host", plain.join(" ")],
    ];
    return { ".config/pip/pip.conf": `[global]\n${lines(settings.filter(([, value]) => value))}` };
  },
};
