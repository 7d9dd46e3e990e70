import { hostname } from "node:os";
import { usageFailure } from "../../platform/failure.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import { pathsFor } from "../../platform/paths.ts";
import { requireLinux } from "../../sandbox/other-systems.ts";
import { JOIN_TOKEN, LARGEST_CAPACITY, nameOfMachine, parseNodeName } from "../../server/nodes/protocol.ts";
import { parseServerUrl } from "../../server/team/address.ts";
import { DEFAULT_CAPACITY, wholeNumber } from "../../server/team/serving.ts";
import { enrolmentFile, nodePaths, readEnrolment } from "../../server/uplink/enrolment.ts";
import { readSecret } from "../prompts.ts";
import { chosen } from "../remote/choice.ts";
import { becomeNode } from "../start-daemon.ts";

const GIVE_TOKEN = "Put what purser node token printed on standard input, or in PURSER_NODE_TOKEN.";

const variable = (name: string) => process.env[name]?.trim() || undefined;

/** Enrols this machine unless it has been, and then runs it as a node. */
export async function join(url: string | undefined, flags: { name?: string; capacity?: string }): Promise<undefined> {
  requireLinux();
  const paths = nodePaths(pathsFor(process.env));
  const enrolled = readEnrolment(paths);
  const server = url === undefined ? (chosen.server ?? enrolled?.server) : parseServerUrl(url);
  if (!server) throw usageFailure("Which server is this machine to join?", "Run purser node join URL.");
  const name = parseNodeName(flags.name ?? variable("PURSER_NODE_NAME") ?? nameOfMachine(hostname()));
  const typed = flags.capacity ?? variable("PURSER_CAPACITY") ?? String(DEFAULT_CAPACITY);
  const capacity = wholeNumber(LARGEST_CAPACITY)(
    typed,
    flags.capacity === undefined ? "PURSER_CAPACITY" : "--capacity",
  );
  const joined = enrolled?.state === "joined" ? enrolled.server : undefined;
  if (joined && joined !== server)
    throw usageFailure(
      `This machine is a node of ${joined}.`,
      `Give a second node a PURSER_HOME of its own. To leave that server, remove ${enrolmentFile(paths)}.`,
    );

  const token =
    bareSecret(variable("PURSER_NODE_TOKEN") ?? (joined ? "" : await readSecret("Join token"))) || undefined;
  if (token && !JOIN_TOKEN.test(token)) throw usageFailure("That is not a join token.", GIVE_TOKEN);
  if (!token && (enrolled?.server !== server || enrolled.state === "new"))
    throw usageFailure("This machine has not joined yet, and needs a token.", GIVE_TOKEN);
  return becomeNode({ server, name, capacity }, token);
}
