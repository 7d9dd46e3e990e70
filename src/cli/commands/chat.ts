import { usageFailure } from "../../platform/failure.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import { printable } from "../../platform/text.ts";
import { CHAT_MANIFESTS } from "../../providers/manifests.ts";
import type { ChatStatus } from "../../server/chat/chats.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { dimHeading, note, report, table } from "../output.ts";
import { canAsk, readSecret } from "../prompts.ts";

export default command({
  usage: "chat [manifest HOST | connect HOST | disconnect HOST] [options]",
  operands: [0, 2],
  options: {
    provider: { value: "NAME", help: `For a host of your own: ${CHAT_MANIFESTS.map(({ id }) => id).join(", ")}` },
    name: { value: "NAME", help: "With manifest, what the app is called (Purser)" },
    "events-api": { help: "With manifest, have events delivered to the server's public URL, and use no socket" },
    ...JSON_OPTION,
  },
  examples: [
    "chat manifest acme.slack.com",
    "chat connect acme.slack.com",
    "chat connect chat.example.com --provider mattermost < token.txt",
  ],
  async run({ json, provider, name, "events-api": byDelivery }, [verb, host]) {
    if (verb === undefined) return report(json, await api("get /chats", {}), describeAll);
    if (host === undefined || !["manifest", "connect", "disconnect"].includes(verb))
      throw usageFailure("purser chat takes manifest, connect or disconnect, and a host.", "See purser chat --help.");
    const target = { host, provider };
    if (verb === "disconnect")
      return report(json, await api("delete /chats", target), ({ connection }) => [`Disconnected from ${connection}.`]);
    if (verb === "manifest") {
      const manifest = await api("post /chats/manifest", { ...target, name, socket: !byDelivery });
      note(`Make an app from this manifest and install it. Then: purser chat connect ${printable(host)}`);
      return report(true, manifest, () => []);
    }
    const { asks } = await api("post /chats/options", target);
    return report(json, await api("post /chats", { ...target, secrets: await readSecrets(asks) }), (connected) =>
      connected.flatMap(describeConnected),
    );
  },
});

async function readSecrets(asks: string[]): Promise<string> {
  const given: string[] = [];
  // Standard input holds them all.
  for (const ask of canAsk() ? asks : [""]) given.push(...(await readSecret(ask)).split("\n"));
  return given.map(bareSecret).join("\n");
}

function describeAll(chats: ChatStatus[]): string[] {
  if (chats.length === 0) return ["No chat service is connected. An admin adds one with purser chat connect HOST."];
  const rows = chats.map(({ connection, provider, bot, via, trouble }) => [
    ...[connection, provider, bot ? `@${bot}` : "-"],
    trouble ?? (via === "socket" ? "Its socket is open." : "It delivers to this server."),
  ]);
  return table([["CONNECTION", "PROVIDER", "BOT", "EVENTS"], ...rows], dimHeading);
}

function describeConnected({ connection, bot, via, eventsUrl }: ChatStatus): string[] {
  return [
    printable(`Connected to ${connection} as @${bot}.`),
    ...(via === "deliveries" ? [`In the app's settings, have this request URL verified: ${eventsUrl}`] : []),
  ];
}
