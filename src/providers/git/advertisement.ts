import { FLUSH, lineOf, packet, readSection } from "../../git/pkt-line.ts";
import { Failure } from "../../platform/failure.ts";
import { branchOf, type RepositoryFacts } from "../../policy/branches.ts";
import type { Connection, ForgeClient } from "../../roles/provider.ts";
import { webUrlOf } from "../base-path.ts";
import { encodePath, readFollowingMoves, repositoryNotFound, unexpectedStatus } from "../forge-calls.ts";

const VERSION_2 = { "git-protocol": "version=2" };

interface Advertisement {
  url: string;
  lines: string[];
}

/** What the server first says of a repository. Servers differ on whether its address ends in `.git`. */
export async function advertise(
  client: ForgeClient,
  connection: Connection,
  path: string,
  anonymous: boolean,
): Promise<Advertisement | undefined> {
  for (const suffix of [".git", ""]) {
    const url = `${webUrlOf(connection)}/${encodePath(path)}${suffix}`;
    const call = { url: `${url}/info/refs?service=git-upload-pack`, headers: VERSION_2, anonymous };
    const reply = await readFollowingMoves(client, call);
    const { status, body } = reply;
    if (status >= 500 || status === 429) throw unexpectedStatus(call, reply);
    if (status !== 200) continue;
    const first = readSection(body);
    const section = first?.payloads[0]?.includes("# service=") ? readSection(body, first.end) : first;
    return { url, lines: section?.payloads.map(lineOf) ?? [] };
  }
  return undefined;
}

/**
 * A sign-in page in place of an advertisement is as good as a refusal. No answer at all is not: a public repository that
 * passed for a private one could be given private work with no question asked.
 */
function asRefusal(error: unknown): undefined {
  if (error instanceof Failure && error.problem.code === "git-unreadable") return undefined;
  throw error;
}

export async function describeByProtocol(
  client: ForgeClient,
  connection: Connection,
  path: string,
): Promise<RepositoryFacts> {
  const [signedIn, toStrangers] = await Promise.all([
    advertise(client, connection, path, false),
    advertise(client, connection, path, true).catch(asRefusal),
  ]);
  if (!signedIn) throw repositoryNotFound(connection.id, path);
  const head = signedIn.lines[0] === "version 2" ? await listHead(client, signedIn) : signedIn.lines[0];
  const target = /[ \0](?:symref=HEAD|symref-target):(\S+)/.exec(head ?? "")?.[1];
  return { defaultBranch: target && branchOf(target), visibility: toStrangers ? "public" : "private" };
}

async function listHead(client: ForgeClient, { url, lines }: Advertisement): Promise<string | undefined> {
  const format = lines.filter((line) => line.startsWith("object-format="));
  const unborn = lines.some((line) => /^ls-refs=.*unborn/.test(line)) ? ["unborn"] : [];
  const packets = (texts: string[]) => texts.map((text) => packet(`${text}\n`));
  const call = {
    method: "POST",
    url: `${url}/git-upload-pack`,
    headers: { ...VERSION_2, "content-type": "application/x-git-upload-pack-request" },
    body: Buffer.concat([
      ...packets(["command=ls-refs", ...format]),
      Buffer.from("0001"),
      ...packets(["symrefs", ...unborn, "ref-prefix HEAD"]),
      FLUSH,
    ]),
  };
  const reply = await readFollowingMoves(client, call);
  if (reply.status !== 200) throw unexpectedStatus(call, reply);
  return readSection(reply.body)
    ?.payloads.map(lineOf)
    .find((line) => line.split(" ")[1] === "HEAD");
}
