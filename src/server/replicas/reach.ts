import type { Host } from "../../hosts/host.ts";
import type { Services } from "../api/context.ts";
import type { Serving } from "../team/serving.ts";
import { Peers } from "./peers.ts";

/** Lets this server ask the hosts that the others hold, and with `peer`, lets them ask its own. */
export async function reachOtherServers({ hosts, replicas, team, log }: Services, peer: Serving["peer"]) {
  const peers = new Peers<Host>({
    key: team.parts.key,
    hostHere: (node) => hosts.held(node),
    unreachable: (err, address) => log.warn({ err, address }, "another server cannot be reached"),
  });
  hosts.addRoute(({ id, server }) => {
    const address = server !== replicas.id && replicas.addressOf(server);
    return address ? peers.hostAt(address, id) : undefined;
  });
  if (peer) await peers.listen(peer.listen);
  else if (team.publicUrl && (await replicas.live()).length > 1)
    log.warn("without --peer-listen, the other servers cannot reach this one's sessions or nodes");
}
