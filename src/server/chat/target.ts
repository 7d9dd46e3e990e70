import { authorityOf, parseServiceAddress } from "../../platform/authority.ts";
import { usageFailure } from "../../platform/failure.ts";
import { CHAT_MANIFESTS } from "../../providers/manifests.ts";
import type { ChatManifest } from "../../roles/chat.ts";
import type { Connection } from "../../roles/provider.ts";

/** The chat service that an admin named, by its host or by an address from their browser. */
export function chatTarget(name: string, provider: string | undefined, known: Connection[]) {
  if (/^http:/i.test(name.trim()))
    throw usageFailure("Purser sends credentials only over HTTPS.", "Give the service's https:// address.");
  const address = parseServiceAddress(name);
  if (!address?.host.includes("."))
    throw usageFailure("That is not a host.", "Write the workspace's or the server's host, such as acme.slack.com.");

  const { path, ...authority } = address;
  const id = authorityOf(authority);
  const stored = known.find((each) => each.id === id);
  const wellKnown = CHAT_MANIFESTS.find(({ hosts }) => hosts?.test(id));
  const kind = provider?.toLowerCase() ?? stored?.provider ?? wellKnown?.id;
  if (stored && stored.provider !== kind)
    throw usageFailure(`${id} is connected as ${stored.provider} already.`, "A host has one provider.");
  const manifest: ChatManifest | undefined = CHAT_MANIFESTS.find((each) => each.id === kind);
  if (!manifest) {
    const fix = `Add --provider with one of: ${CHAT_MANIFESTS.map((each) => each.id).join(", ")}.`;
    throw usageFailure(`Purser does not know ${id} as a chat service.`, fix);
  }
  const connection = { id, provider: manifest.id, basePath: wellKnown ? "" : path || (stored?.basePath ?? "") };
  return { connection, manifest };
}
