import { join } from "node:path";
import { z } from "zod";
import { parseSettingsFile } from "../../../platform/toml.ts";
import { registryUrl } from "../../../policy/registries.ts";
import type { Configured, Tool, UserTools } from "./tool.ts";

/** cargo's name for the source of every dependency that names no other. */
const USUAL_SOURCE = "crates-io";

const text = z.string().optional();
const settingsSchema = z.object({
  registries: z.record(z.string(), z.object({ index: text, token: text })).default({}),
  source: z.record(z.string(), z.object({ registry: text, "replace-with": text })).default({}),
});

const parseSettings = (file: string, content: string) => parseSettingsFile(file, Buffer.from(content), settingsSchema);

/** An index that is a git repository is reached as one. */
const isSparse = (address: string | undefined): address is string => address?.startsWith("sparse+") === true;

/** cargo has no command that prints it, but logs what it fetches. This proxy fails before anything is sent. */
function usualIndex(user: UserTools): Promise<string> {
  return user.ask(["cargo"], {
    args: (scratch) => ["generate-lockfile", "--manifest-path", join(scratch, "Cargo.toml")],
    dependsOn: [],
    files: {
      "Cargo.toml": '[workspace]\n[package]\nname = "ask"\nversion = "0.0.0"\n[dependencies]\nany = "1"\n',
      "src/lib.rs": "",
    },
    env: (scratch) => ({
      ...{ CARGO_HOME: join(scratch, "home"), CARGO_HTTP_PROXY: "none://none", CARGO_NET_RETRY: "0" },
      ...{ CARGO_NET_OFFLINE: "false", CARGO_REGISTRIES_CRATES_IO_PROTOCOL: "sparse", CARGO_LOG: "network=debug" },
    }),
    pick: (output) => /https:\/\/[^\s`"]+\/(?=config\.json)/.exec(output)?.[0],
  });
}

export const cargo: Tool = {
  marks: /^Cargo\.(toml|lock)$/,
  installsTo: "target",
  projectSettings: {
    path: /(^|\/)\.cargo\/config(\.toml)?$/,
    addresses(content) {
      const { registries, source } = parseSettings(".cargo/config.toml", content);
      const indexes = Object.values(registries).map(({ index }) => index);
      return [...indexes, ...Object.values(source).map(({ registry }) => registry)].filter(isSparse);
    },
  },

  async read(user) {
    const load = (name: string) => {
      const file = join(user.env.CARGO_HOME || join(user.home, ".cargo"), name);
      return parseSettings(file, user.text(file) || user.text(`${file}.toml`));
    };
    const [config, credentials] = [load("config"), load("credentials")];
    const variable = (name: string, key: string) =>
      user.env[`CARGO_REGISTRIES_${name.toUpperCase().replaceAll("-", "_")}_${key}`];
    const registryCalled = (name: string) => {
      const token = variable(name, "TOKEN") ?? credentials.registries[name]?.token ?? config.registries[name]?.token;
      const address = variable(name, "INDEX") ?? config.registries[name]?.index ?? config.source[name]?.registry;
      return isSparse(address) ? [{ address, secret: token ? { token } : undefined }] : [];
    };

    const inVariables = Object.keys(user.env).flatMap((name) => /^CARGO_REGISTRIES_(\w+)_INDEX$/.exec(name)?.[1] ?? []);
    const names = [...Object.keys(config.registries), ...inVariables.map((n) => n.toLowerCase().replaceAll("_", "-"))];
    const others = names.flatMap((name) => registryCalled(name).map((found) => ({ ...found, names: [name] })));
    let replacement = config.source[USUAL_SOURCE]?.["replace-with"];
    for (const _ of Object.keys(config.source))
      replacement = config.source[replacement ?? ""]?.["replace-with"] ?? replacement;
    const usual: Configured[] = replacement
      ? registryCalled(replacement).map((found) => ({
          ...found,
          names: [replacement],
          options: { usual: replacement },
        }))
      : [{ address: await usualIndex(user), names: [] }];
    const registries: Configured[] = [...usual, ...others];
    return { registries, secretFor: (url) => registries.find(({ address }) => registryUrl(address) === url)?.secret };
  },

  write(registries, sealedFor) {
    const quoted = JSON.stringify;
    const withToken = registries.find(({ signedIn }) => signedIn);
    // cargo reads nothing from a private registry until it has some token to send.
    const provider = withToken && `cargo:token-from-stdout echo ${sealedFor(withToken)}`;
    const tables = registries.flatMap(({ url, names, options }) => [
      ...names.map((name) => `[registries.${quoted(name)}]\nindex = ${quoted(`sparse+${url}`)}\n`),
      ...(options?.usual ? [`[source.${USUAL_SOURCE}]\nreplace-with = ${quoted(options.usual)}\n`] : []),
    ]);
    const general = provider ? [`[registry]\nglobal-credential-providers = [${quoted(provider)}]\n`] : [];
    return { ".cargo/config.toml": [...general, ...tables].join("\n") };
  },
};
